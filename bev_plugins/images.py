"""Image files. In memory an image is (H, W, 3) uint8 RGB."""

from pathlib import Path

import cv2
import numpy as np

from .errors import InputError
from .files import replacing

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff")
SENSOR_BITS = (8, 10, 12, 14, 16)


def read_image(path: Path) -> np.ndarray:
    # A calibration describes the pixels as stored, so EXIF rotation is ignored.
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise InputError(f"{path} is not a readable image. Copy or download it again.")
    if image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{path} holds {image.dtype} levels. Save it with 8 or 16 bits.")
    return to_8_bits(image)


def to_8_bits(image: np.ndarray) -> np.ndarray:
    """From uint8 or uint16. Many sensors fill only the low bits, so the brightest level gives the depth."""
    if image.dtype == np.uint8:
        return image
    used = int(image.max()).bit_length()
    return (image >> (next(bits for bits in SENSOR_BITS if bits >= used) - 8)).astype(np.uint8)


def write_image(path: Path, image: np.ndarray) -> None:
    """Writes in the format that the suffix names."""
    _, encoded = cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    with replacing(path) as draft:
        draft.write_bytes(encoded.tobytes())
