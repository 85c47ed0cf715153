"""Image files. In memory an image is (H, W, 3) uint8 RGB."""

from pathlib import Path

import cv2
import numpy as np

from .errors import InputError
from .files import replacing

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff")
SENSOR_BITS = (8, 10, 12, 14, 16)
HOT_SHARE = 0.005  # of a picture


def read_image(path: Path, depth: int | None = None) -> np.ndarray:
    """`depth` is the bits that a 16-bit image fills. By default the image itself shows that."""
    levels = read_levels(path)
    return to_8_bits(levels, depth or depth_of(levels))


def read_levels(path: Path) -> np.ndarray:
    """(H, W, 3) uint8 or uint16 RGB."""
    # A calibration describes the pixels as stored, so EXIF rotation is ignored.
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except OSError, cv2.error:
        image = None
    if image is None:
        raise InputError(f"{path} is not a readable image. Copy or download it again.")
    if image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{path} holds {image.dtype} levels. Save it with 8 or 16 bits.")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)  # OpenCV 4 scrambles a 16-bit TIFF that it reads as RGB


def depth_of(levels: np.ndarray) -> int:
    """The bits that hold all but a few hot pixels. Many sensors fill only the low ones of 16."""
    if levels.dtype == np.uint8:
        return 8
    used = int(np.quantile(levels[::2, ::2], 1 - HOT_SHARE)).bit_length()
    return next(bits for bits in SENSOR_BITS if bits >= used)


def to_8_bits(levels: np.ndarray, depth: int) -> np.ndarray:
    """From uint8, or from uint16 that fills `depth` bits. Anything brighter is white."""
    return levels if levels.dtype == np.uint8 else (levels >> (depth - 8)).clip(max=255).astype(np.uint8)


def write_image(path: Path, image: np.ndarray) -> None:
    """Writes in the format that the suffix names."""
    _, encoded = cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    with replacing(path) as draft:
        draft.write_bytes(encoded.tobytes())
