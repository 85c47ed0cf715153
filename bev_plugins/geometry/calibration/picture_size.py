"""Whether pixels of the ground were measured in a picture of another size than the footage.

Perspective shows where the middle of the picture is, at least along the horizon. In pixels of another size
it is far from the footage's middle, and only an unusual camera fits them.
"""

from typing import NamedTuple

import numpy as np

from ..pixels import apply_affine, resize_matrix
from .resection import Resection, resect

Size = tuple[int, int]  # (H, W)

SCALES = (1 / 6, 1 / 4, 1 / 3, 2 / 5, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 2, 3, 4)
STRETCHED_SIZES = ((288, 352), (480, 640), (480, 704), (576, 704), (720, 1280), (1080, 1920))  # substreams
STRETCH_PENALTY = 2.0  # misfit, as a stretched picture is the rarer mistake
SAME_SHAPE = 0.015  # proportions may differ by this share, as when a side is rounded to a multiple of 8
EDGE = 0.02  # the share of a side by which a pixel on the edge may be outside
FILLED = 0.55  # the share of a side that pixels reach, in the picture that they were picked in
CONVINCING, SUGGESTIVE = 5.0, 2.5  # the misfit that another size saves


class OtherSize(NamedTuple):
    size: Size
    fit: Resection  # of the pixels, once resized to the footage
    saving: float  # how much less its misfit is


def resize_pixels(pixels: np.ndarray, old: Size, new: Size) -> np.ndarray:
    return apply_affine(resize_matrix(new[1] / old[1], new[0] / old[0]), pixels)


def best_other_size(
    size: Size, pixels: np.ndarray, positions: np.ndarray, noise: np.ndarray, misfit: float
) -> OtherSize | None:
    """Of the usual sizes that (N, 2) `pixels` would fill, the one that fits them best.

    `noise` is (N,) pixels, and `misfit` is that of the pixels as they are.
    """
    penalties = {(round(size[0] * scale), round(size[1] * scale)): 0.0 for scale in SCALES}
    penalties |= {
        other: STRETCH_PENALTY
        for other in STRETCHED_SIZES
        if abs(other[1] / other[0] * size[0] / size[1] - 1) > 0.05
    }
    found = []
    for other, penalty in penalties.items():
        if min(other) > 0 and FILLED < (pixels / other[::-1]).max() < 1 + EDGE:
            fit = resect("", size, resize_pixels(pixels, other, size), positions, noise * size[1] / other[1])
            found += [OtherSize(other, fit, misfit - fit.misfit - penalty)] if fit else []
    return max(found, key=lambda other: other.saving, default=None)


def size_question(subject: str, likely: Size, size: Size) -> str:
    """`subject` is such as "roof.csv seems to be"."""
    return (
        f"{subject} for a picture of about {likely[1]} x {likely[0]}, and the footage is {size[1]} x "
        f"{size[0]}. Give the camera 'calibrated_size: [width, height]', the size that was used, even if it "
        "is the footage's."
    )


def other_proportions(path: object, calibrated: Size, size: Size) -> str:
    return (
        f"{path} is for {calibrated[1]} x {calibrated[0]} images, and the footage is {size[1]} x {size[0]}: "
        "other proportions, so it may be cropped or turned. Calibrate on this footage, or record at the "
        "calibrated proportions."
    )
