"""A broadcast camera, from the football pitch that it shows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn
from torch.nn import functional

from ...geometry import PITCH_AREA, PITCH_LINES, Camera, View, apply_affine, fit_camera, inside_image
from ...registry import MODELS
from ...structures import BEVDataSample
from ..encoders import PlacedPyramid, ResidualConvs
from ..necks import MergeNeck
from .peaks import OutputConv

LINE_STEP = 0.1  # metres between the points that mark a line's cells
POSITION_UNIT = 20.0  # metres
POSITION_LEVEL = 2  # the level of the pyramid that says where each cell is
POSITION_WEIGHT = 0.002  # in the fit, against 1 for a point on a line
LOWEST_LINE_SCORE = 0.6
ON_LINE = 0.5  # metres
FEWEST_LINE_CELLS = 20  # that must lie on a line, for a fit to be accepted


class PitchMaps(NamedTuple):
    """What the network gives, in float32.

    Attributes:
        lines: (B, L + 1, h, w) logits of which line crosses each cell; the last is for none.
        offsets: (B, 2, h, w) from the cell's corner to that line, in cells.
        positions: (B, 2, h / 4, w / 4) metres on the pitch.
    """

    lines: Tensor
    offsets: Tensor
    positions: Tensor


@MODELS.register_module()
class PitchCameraNet(nn.Module):
    """Guesses where on the pitch each part of the picture is, then fits a camera to the lines that it finds.

    The guess is metres out, but it starts the fit and settles what the lines in view leave open.
    """

    predicts_pose = False

    def __init__(self, in_channels: int, channels: Sequence[int] = (64, 96, 128, 128)) -> None:
        super().__init__()
        self.pyramid = PlacedPyramid(in_channels, channels)
        self.context = ResidualConvs(channels[-1], (1, 2, 3), {"type": "BN"})
        widths = [in_channels, *channels]
        self.coarse = MergeNeck(widths[POSITION_LEVEL:], 96, num_convs=2)
        self.fine = MergeNeck([*widths[:POSITION_LEVEL], 96], 48, num_convs=2)
        self.lines, self.offsets = OutputConv(48, len(PITCH_LINES) + 1), OutputConv(48, 2, bias=0.5)
        self.positions = OutputConv(96, 2)

    def forward(self, images: Tensor, features: Tensor) -> PitchMaps:
        *levels, top = self.pyramid(features)
        top = self.context(top)
        coarse = self.coarse([*levels[POSITION_LEVEL:], top + top.mean((2, 3), keepdim=True)])
        fine = self.fine([*levels[:POSITION_LEVEL], coarse])
        return PitchMaps(self.lines(fine), self.offsets(fine), POSITION_UNIT * self.positions(coarse))

    def loss(self, maps: PitchMaps, samples: Sequence[BEVDataSample]) -> dict[str, Tensor]:
        views = [sample.views[0] for sample in samples]
        names, offsets = zip(*(line_targets(view, maps.lines.shape[2:]) for view in views), strict=True)
        lines = torch.from_numpy(np.stack(names)).to(maps.lines.device)
        positions = np.stack([position_targets(view, maps.positions.shape[2:]) for view in views])
        on_lines = (lines < len(PITCH_LINES)).sum().clamp(min=1)
        return {
            "loss_lines": functional.cross_entropy(maps.lines, lines, reduction="sum") / on_lines,
            "loss_line_offset": 2 * _l1_where_known(maps.offsets, np.stack(offsets)),
            "loss_pitch_position": 0.3 * _l1_where_known(maps.positions, positions),
        }

    def cameras(self, maps: PitchMaps, samples: Sequence[BEVDataSample]) -> list[Camera]:
        """Of each sample's camera, only the name and size are used."""
        scores, names = maps.lines.softmax(1).max(1)
        names = names.where(scores > LOWEST_LINE_SCORE, len(PITCH_LINES))
        arrays = (each.detach().cpu().numpy() for each in (names, maps.offsets, maps.positions))
        return [fit_to_maps(sample.views[0], *rest) for sample, *rest in zip(samples, *arrays, strict=True)]


def line_targets(view: View, size: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """(h, w) line numbers, and (2, h, w) offsets that are NaN off the lines."""
    height, width = size
    numbers, positions = _line_points()
    pixels, seen = view.camera.project_plane(positions)
    points = apply_affine(view.resized((height, width)).ori2input, pixels)
    seen &= inside_image(points, (height, width))
    numbers, points = numbers[seen], points[seen] + 0.5
    cells = points.astype(np.int64) @ [1, width]
    names = np.full(height * width, len(PITCH_LINES))
    names[cells] = numbers
    own = names[cells] == numbers  # where lines meet, the cell goes to one of them
    sums = [np.bincount(cells[own], axis, height * width) for axis in (points[own] % 1).T]
    with np.errstate(invalid="ignore"):
        offsets = np.stack(sums) / np.bincount(cells[own], minlength=height * width)
    return names.reshape(size), offsets.reshape(2, *size)


def fit_to_maps(view: View, names: np.ndarray, offsets: np.ndarray, positions: np.ndarray) -> Camera:
    """The camera for (h, w) line numbers, their (2, h, w) offsets, and (2, h', w') guessed metres."""
    name, size = view.camera.name, view.camera.size
    pixels, guesses = (
        view.resized(positions.shape[1:]).original_pixels().reshape(-1, 2),
        positions.reshape(2, -1).T,
    )
    kept = np.flatnonzero(inside_image(pixels, size) & _on_pitch(guesses))[::7]
    pixels, guesses = pixels[kept], guesses[kept].astype(np.float64)
    start = fit_camera(name, size, pixels, guesses, tolerance=size[1] / 8, strict=False)
    on_lines = view.resized(names.shape).original_pixels(np.moveaxis(offsets, 0, 2) - 0.5)
    lines = [(on_lines[names == number], line) for number, line in enumerate(PITCH_LINES.values())]
    weights = np.full(len(pixels), POSITION_WEIGHT)
    fitted = fit_camera(name, size, pixels, guesses, lines, weights=weights, start=start, strict=False)
    # The pitch's world is left-handed, so a camera that is not a reflection has fitted its mirror image.
    if fitted and fitted.is_reflected:
        found = np.nan_to_num(fitted.to_plane(on_lines[names < len(PITCH_LINES)]), nan=1e6)
        if np.count_nonzero(_line_tree().query(found)[0] < ON_LINE) >= FEWEST_LINE_CELLS:
            return fitted
    return _looking_up(view.camera)


def _looking_up(camera: Camera) -> Camera:
    """For a picture whose lines fix no camera. Everything is above its horizon, so nobody gets a position."""
    upwards = Camera.looking_at(camera.name, camera.size, (0, 0, 10), (0, 0, 11), 1.0)
    return replace(upwards, world2cam=upwards.world2cam * (1, -1, 1, 1))


def position_targets(view: View, size: Sequence[int]) -> np.ndarray:
    """(2, h, w) metres. Beyond the pitch they stop at its surround, which tells the fit to pass them over."""
    pixels = view.resized((size[0], size[1])).original_pixels()
    positions = np.where(
        inside_image(pixels, view.camera.size)[..., None], view.camera.to_plane(pixels), np.nan
    )
    return np.moveaxis(positions.clip(PITCH_AREA.low - 5, PITCH_AREA.high + 5), 2, 0)


def _on_pitch(positions: np.ndarray) -> np.ndarray:
    return np.all((positions > PITCH_AREA.low) & (positions < PITCH_AREA.high), axis=1)


def _l1_where_known(predicted: Tensor, wanted: np.ndarray) -> Tensor:
    known = np.isfinite(wanted)
    errors = (predicted - predicted.new_tensor(np.nan_to_num(wanted))).abs() * predicted.new_tensor(known)
    return errors.sum() / max(known.sum(), 1)


@cache
def _line_points() -> tuple[np.ndarray, np.ndarray]:
    """(N,) line numbers and (N, 2) metres, all along the lines."""
    lines = []
    for line in PITCH_LINES.values():
        along = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
        lines.append(
            np.column_stack([np.interp(np.arange(0, along[-1], LINE_STEP), along, axis) for axis in line.T])
        )
    return np.repeat(np.arange(len(lines)), list(map(len, lines))), np.concatenate(lines)


@cache
def _line_tree() -> KDTree:
    return KDTree(_line_points()[1])
