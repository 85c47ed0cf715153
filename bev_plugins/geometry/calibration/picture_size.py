"""Whether pixels of the ground were measured in a picture of another size than the footage.

Perspective shows where the middle of the picture is, at least along the horizon. In pixels of another size
it is far from the footage's middle, and only an unusual camera fits them.
"""

from pathlib import Path

import numpy as np

from ..pixels import apply_affine, resize_matrix
from .resection import is_affine, resect

Size = tuple[int, int]  # (H, W)

SCALES = (1 / 6, 1 / 4, 1 / 3, 2 / 5, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 2, 3, 4)
# Cameras squeeze their whole view into these, whatever its proportions.
SUBSTREAMS = {(240, 352), (288, 352), (480, 704), (576, 704), (480, 720), (576, 720), (480, 960), (576, 960)}
USUAL_SIZES = ((288, 352), (360, 640), (480, 640), (576, 768), (720, 1280), (1080, 1920), (2160, 3840))
STRETCH_PENALTY = 2.0  # misfit, as a stretched picture is the rarer mistake
SAME_SHAPE = 0.015  # proportions may differ by this share, as when a side is rounded to a multiple of 8
EDGE = 0.02  # the share of a side by which a pixel on the edge may be outside
A_LITTLE = 0.1  # the same, for a pixel that is outside on purpose
FILLED, WELL_FILLED = 0.55, 0.8  # the share of one side, or both, that pixels reach in their own picture
CONVINCING, PROBABLE, SUGGESTIVE, AS_GOOD = 5.0, 3.5, 2.5, -1.0  # the misfit that another size saves


def resize_pixels(pixels: np.ndarray, old: Size, new: Size) -> np.ndarray:
    return apply_affine(resize_matrix(new[1] / old[1], new[0] / old[0]), pixels)


def scaled_sizes(size: Size) -> list[Size]:
    return [(max(1, round(size[0] * scale)), max(1, round(size[1] * scale))) for scale in SCALES]


def size_around(pixels: np.ndarray) -> Size:
    """The smallest usual size that holds (N, 2) pixels, or the largest."""
    reach = pixels.max(0, initial=0) / (1 + EDGE)
    return next((size for size in USUAL_SIZES if (reach <= size[::-1]).all()), USUAL_SIZES[-1])


def stretch(old: Size, new: Size) -> float:
    """How many times wider the new proportions are."""
    return new[1] / old[1] * old[0] / new[0]


def judge_size(
    size: Size,
    pixels: np.ndarray,
    positions: np.ndarray,
    noise: np.ndarray,
    misfit: float,
    worst: float,
    source: Path,
) -> tuple[str | None, str | None]:
    """The fault and the warning, if any, of (N, 2) pixels whose picture's size is not stated.

    Args:
        noise: (N,) pixels.
        misfit: That of the pixels as they are.
        worst: The misfit beyond which another size does not explain them either.
    """
    shares = pixels / size[::-1]
    # Where perspective cannot tell, as from straight above, these two are still signs.
    overflows, in_one_corner = shares.max() > 1 + EDGE and shares.min() > -EDGE, shares.max() < 0.5 + EDGE
    has_perspective = not is_affine(positions, pixels, noise)
    if not overflows and not in_one_corner and not (has_perspective and misfit > SUGGESTIVE):
        return None, None
    misfits = _other_sizes(size, pixels, positions, noise)
    best = min(misfits, key=misfits.__getitem__, default=None)
    if best is None or misfits[best] > worst:
        return None, None
    saving = misfit - misfits[best] if has_perspective else 0
    if overflows:  # the farther out, the more clearly the footage's own size must be the better one
        needed = AS_GOOD if shares.max() < 1 + A_LITTLE else -PROBABLE
    else:
        needed = PROBABLE if (pixels / best[::-1]).max(0).min() > WELL_FILLED else CONVINCING
    if saving > needed:
        return size_question(f"The pixels in {source} seem to be", best, size), None
    if saving > (AS_GOOD if in_one_corner else SUGGESTIVE):
        return None, size_question(f"The pixels in {source} may be", best, size)
    return None, None


def _other_sizes(
    size: Size, pixels: np.ndarray, positions: np.ndarray, noise: np.ndarray
) -> dict[Size, float]:
    """The misfit at each usual size that the pixels would fill."""
    penalties = dict.fromkeys(scaled_sizes(size), 0.0)
    stretched = (
        other for other in sorted({*SUBSTREAMS, *USUAL_SIZES}) if abs(stretch(other, size) - 1) > 0.05
    )
    penalties |= dict.fromkeys(stretched, STRETCH_PENALTY)
    misfits: dict[Size, float] = {}
    for other, penalty in penalties.items():
        if FILLED < (pixels / other[::-1]).max() < 1 + EDGE:
            fit = resect("", size, resize_pixels(pixels, other, size), positions, noise * size[1] / other[1])
            misfits |= {other: fit.misfit + penalty} if fit else {}
    return misfits


def may_be_cropped(
    picked: Size, size: Size, pixels: np.ndarray, positions: np.ndarray, noise: np.ndarray, misfit: float
) -> bool:
    """Whether pixels from a picture of other proportions may not just be stretched, which gave `misfit`."""
    if abs(stretch(picked, size) - 1) <= SAME_SHAPE:
        return False
    unstretched = resect("", picked, pixels, positions, noise)
    is_substream = min(picked, size) in (*SUBSTREAMS, (480, 640))  # which some cameras crop instead
    return bool(unstretched and unstretched.misfit - misfit < (-SUGGESTIVE if is_substream else SUGGESTIVE))


def size_question(subject: str, likely: Size, size: Size) -> str:
    """`subject` is such as "roof.csv seems to be"."""
    return (
        f"{subject} for a picture of about {likely[1]} x {likely[0]}, and the footage is {size[1]} x "
        f"{size[0]}. Give the camera 'calibrated_size: [width, height]', the size that was used, even if it "
        "is the footage's."
    )


def other_proportions(path: Path, calibrated: Size, size: Size) -> str:
    return (
        f"{path} is for {calibrated[1]} x {calibrated[0]} images, and the footage is {size[1]} x {size[0]}: "
        "other proportions, so it may be cropped or turned. Calibrate on this footage, or record at the "
        "calibrated proportions."
    )
