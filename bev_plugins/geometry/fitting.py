"""Cameras from what they show of the ground: pinholes with square pixels and a centred principal point.

Inside, image points are in image widths from the centre, and errors are measured there.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from .camera import Camera
from .pixels import apply_affine

Line = tuple[np.ndarray, np.ndarray]  # (K, 2) image points, and the (P, 2) ground polyline that they lie on

FOCAL_RANGE = (0.2, 30.0)  # image widths
TOLERANCE = 0.01  # image widths
FEWEST_CONSTRAINTS = 8  # one more than a camera has unknowns
LARGEST_GAIN = 15.0  # pixels of error across the picture, for each pixel of noise in the evidence
STEP = 1e-6
STEPS = STEP * np.eye(8, 7, -1)  # no change, then each unknown in turn
ROUNDS = 3  # each with a narrower loss, and the lines' segments chosen again
PROBES = np.mgrid[-0.4:0.4:5j, -0.4:0.5:5j].reshape(2, -1).T  # shares of the picture, from its centre


def fit_camera(
    name: str,
    size: tuple[int, int],
    pixels: np.ndarray,
    positions: np.ndarray,
    lines: Sequence[Line] = (),
    *,
    weights: np.ndarray | None = None,
    start: Camera | None = None,
    tolerance: float | None = None,
    strict: bool = True,
) -> Camera | None:
    """The camera that sees (N, 2) ground `positions` at (N, 2) `pixels`. Pairs with a NaN are passed over.

    None if half of the evidence disagrees, or the rest is too little, in a row or bunched to fix the ground
    across the picture. The same input gives the same camera.

    Args:
        lines: Each is (K, 2) pixels, in any order, and the (P, 2) polyline in metres that they lie on.
        weights: (N,) trust in each pair. A line's pixel has 1.
        start: A first guess. Without one it takes four pairs or straight lines, in all, to begin.
        tolerance: The pixels of error beyond which evidence is an outlier; by default 1% of the width.
        strict: False takes the first guess that can be refined, however poorly the evidence settles it.
    """
    to_widths, reach = _pixels_to_widths(size), tolerance / size[1] if tolerance else TOLERANCE
    weights = np.ones(len(pixels)) if weights is None else weights
    kept = np.isfinite(pixels + positions).all(1) & (weights > 0)
    marks = [(apply_affine(to_widths, on[np.isfinite(on).all(1)]), line) for on, line in lines]
    evidence = _Evidence(
        apply_affine(to_widths, pixels[kept]),
        np.asarray(positions[kept], np.float64),
        weights[kept],
        [(on, line) for on, line in marks if len(on)],
    )
    if len(evidence.row_weights) < FEWEST_CONSTRAINTS:
        return None
    guess = (
        None
        if start is None
        else _pixels_to_widths(start.size) @ start.cam2img @ start.world2cam[:, [0, 1, 3]]
    )
    middle = np.concatenate([evidence.points, evidence.line_points]).mean(0)
    for homography in _guesses(evidence, guess, reach):
        with suppress(np.linalg.LinAlgError):  # a bad guess can end with the ground seen edge-on
            if pose := _Pose.of(homography, middle):
                for _ in range(ROUNDS):
                    pose = _refine(pose, evidence, reach)
                if not strict or _is_settled(pose, evidence, reach, size):
                    return pose.camera(name, size)
    return None


@dataclass(frozen=True)
class _Pose:
    """A camera, in terms that stay apart even for a long lens.

    Attributes:
        anchor: (2,) metres, a ground position in view.
        values: (7,): a rotation vector, the anchor's image point, and the logs of its scale and the focal.
    """

    anchor: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, homography: np.ndarray, point: np.ndarray) -> Self | None:
        """In closed form, anchored at an image point that shows the ground. None for a singular map."""
        if not np.isfinite(homography).all() or np.linalg.matrix_rank(homography) < 3:
            return None
        anchor = np.linalg.solve(homography, [*point, 1])
        if not anchor[2]:
            return None
        axes = homography[:, :2] * anchor[2]
        # The ground's axes are square to each other and equally long: linear in 1 / focal^2.
        squares = (axes @ [1, 1j]) ** 2 / np.square(axes[:2]).sum()
        across, along = squares[0] + squares[1], squares[2]
        inverse_square = (1e-9 - (across.conjugate() * along).real) / (1e-9 + abs(across) ** 2)
        focal = np.clip(max(inverse_square, 1e-9) ** -0.5, *FOCAL_RANGE)
        left, scales, right = np.linalg.svd(axes * [[1], [1], [focal]], full_matrices=False)
        x, y = (left @ right).T
        rotation = cv2.Rodrigues(np.column_stack([x, y, np.cross(x, y)]))[0][:, 0]
        return cls(anchor[:2] / anchor[2], np.concatenate([rotation, point, np.log([scales.mean(), focal])]))

    def moved_to(self, values: np.ndarray) -> Self:
        """Or as far that way as one round may go."""
        values = values.clip(self.values - 3, self.values + 3)
        return replace(self, values=np.append(values[:6], values[6].clip(*np.log(FOCAL_RANGE))))

    def homographies(self, values: np.ndarray) -> np.ndarray:
        """(K, 3, 3) from metres to image points, for (K, 7) values. Depth is positive in view."""
        maps = Rotation.from_rotvec(values[:, :3]).as_matrix() * np.exp(values[:, 5, None, None])
        maps[:, 2] /= np.exp(values[:, 6:])
        maps[:, :, 2] = _homogeneous(values[:, 3:5]) - maps[:, :, :2] @ self.anchor
        return maps

    def camera(self, name: str, size: tuple[int, int]) -> Camera:
        scale, focal = np.exp(self.values[5:])
        x, y, origin = self.homographies(self.values[None])[0].T * [1, 1, focal] / scale
        up = np.cross(x, y)
        cam2img = np.linalg.inv(_pixels_to_widths(size)) @ np.diag([focal, focal, 1])
        return Camera(name, size, cam2img, np.column_stack([x, y, -up if up @ origin > 0 else up, origin]))


class _Evidence:
    """Pairs and lines, as R rows: two for each pair, then one for each point on a line."""

    def __init__(
        self, points: np.ndarray, positions: np.ndarray, weights: np.ndarray, lines: Sequence[Line]
    ) -> None:
        self.points, self.positions, self.lines = points, positions, lines
        self.line_points = np.concatenate([np.empty((0, 2)), *(on for on, _ in lines)])
        self.row_weights = np.concatenate([weights.repeat(2), np.ones(len(self.line_points))])

    def tangents(self, homography: np.ndarray) -> np.ndarray:
        """(L, 3): for each point on a line, the ground equation of the segment nearest to it."""
        inverse = np.linalg.pinv(homography) if self.lines else homography
        segments = [_nearest_segments(inverse, *line) for line in self.lines]
        return _equations(np.concatenate([np.empty((0, 2, 2)), *segments]))

    def residuals(self, maps: np.ndarray, tangents: np.ndarray) -> np.ndarray:
        """(K, R) image widths, under each of (K, 3, 3) homographies."""
        offsets = np.nan_to_num(_apply(maps, self.positions) - self.points, nan=1e3).reshape(len(maps), -1)
        if not self.lines:
            return offsets
        drawn = tangents @ np.linalg.inv(maps)
        gaps = (drawn * _homogeneous(self.line_points)).sum(-1) / np.hypot(drawn[..., 0], drawn[..., 1])
        return np.concatenate([offsets, gaps], 1)

    def linearised(self, pose: _Pose) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (R,) residuals, their (7, R) slopes, and the tangents that they were measured to."""
        maps = pose.homographies(pose.values + STEPS)
        tangents = self.tangents(maps[0])
        residuals = self.residuals(maps, tangents)
        return residuals[0], (residuals[1:] - residuals[0]) / STEP, tangents

    def squared_errors(self, residuals: np.ndarray) -> np.ndarray:
        """(..., R), in which both rows of a pair have the pair's whole error."""
        squares, end = np.square(residuals), 2 * len(self.points)
        squares[..., :end] = (squares[..., 0:end:2] + squares[..., 1:end:2]).repeat(2, -1)
        return squares


def _guesses(evidence: _Evidence, start: np.ndarray | None, reach: float) -> Iterator[np.ndarray]:
    """Homographies to refine, the likeliest first."""
    if start is not None:
        yield start
    if len(evidence.points) >= 4:
        found, _ = cv2.findHomography(evidence.positions, evidence.points, cv2.RANSAC, reach, maxIters=300)
        if found is not None:
            yield found
    # Linear in the inverse map: each image point lies on a ground line. A pair gives two such lines.
    straight = [(on, np.tile(line, (len(on), 1, 1))) for on, line in evidence.lines if len(line) == 2]
    pairs = (
        evidence.points.repeat(2, 0),
        evidence.positions.repeat(2, 0)[:, None]
        + np.tile([[[0, 0], [1, 0]], [[0, 0], [0, 1]]], (len(evidence.points), 1, 1)),
    )
    for left_out in range(-1, len(straight)):  # one line may bear the wrong name
        used = straight[:left_out] + straight[left_out + 1 :] if left_out >= 0 else straight
        if len(pairs[0]) + sum(min(len(on), 2) for on, _ in used) >= FEWEST_CONSTRAINTS:
            points, segments = map(np.concatenate, zip(pairs, *used, strict=True))
            centre, spread = segments.mean((0, 1)), segments.std((0, 1)).max()
            rows = _equations((segments - centre) / spread)[:, :, None] * _homogeneous(points)[:, None]
            inverse = np.linalg.eigh(np.einsum("nij,nkl->ijkl", rows, rows).reshape(9, 9))[1][:, 0]
            to_metres = np.array([[spread, 0, centre[0]], [0, spread, centre[1]], [0, 0, 1]])
            yield np.linalg.pinv(to_metres @ inverse.reshape(3, 3))


def _refine(pose: _Pose, evidence: _Evidence, reach: float) -> _Pose:
    """Minimises Geman and McClure's loss, which is as wide as the present errors, and at least `reach`."""
    residuals, _, tangents = evidence.linearised(pose)
    width = max(reach**2, 2 * np.median(evidence.squared_errors(residuals)))

    def robust(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """(K, R), after each of (K, 7) steps."""
        rows = evidence.residuals(pose.homographies(pose.moved_to(values).values + steps), tangents)
        return np.nan_to_num(
            rows * np.sqrt(evidence.row_weights / (1 + evidence.squared_errors(rows) / width))
        )

    def slopes(values: np.ndarray) -> np.ndarray:
        rows = robust(values, STEPS)
        return (rows[1:] - rows[0]).T / STEP

    fit = least_squares(
        lambda values: robust(values, STEPS[:1])[0],
        pose.values,
        slopes,
        method="lm",
        x_scale="jac",
        ftol=5e-3,
        max_nfev=10,
    )
    return pose.moved_to(fit.x)


def _is_settled(pose: _Pose, evidence: _Evidence, reach: float, size: tuple[int, int]) -> bool:
    """Whether most of the evidence agrees, and its noise would barely move the ground in the picture."""
    residuals, slopes, _ = evidence.linearised(pose)
    agrees, weights = evidence.squared_errors(residuals) < reach**2, evidence.row_weights
    if agrees.sum() < FEWEST_CONSTRAINTS or weights[agrees].sum() <= weights.sum() / 2:
        return False
    maps = pose.homographies(pose.values + STEPS)
    probes = _apply(maps, _apply(np.linalg.inv(maps[0]), PROBES * (1, size[0] / size[1])))
    moves = (probes[1:] - probes[0])[:, np.isfinite(probes).all((0, 2))] / STEP
    covariance = np.linalg.inv(slopes[:, agrees] @ slopes[:, agrees].T + 1e-9 * np.eye(7))
    gains = np.einsum("ipk,ij,jpk->p", moves, covariance, moves)
    return len(gains) > 0 and bool(np.median(gains) < LARGEST_GAIN**2)


def _nearest_segments(img2ground: np.ndarray, points: np.ndarray, line: np.ndarray) -> np.ndarray:
    """(K, 2, 2): the ends of the polyline's segment that is nearest, on the ground, to each image point."""
    nearest = np.zeros(len(points), int)
    if len(line) > 2:
        ends = line @ [1, 1j]
        offsets, spans = (_apply(img2ground, points) @ [1, 1j])[:, None] - ends[:-1], np.diff(ends)
        along = (offsets * spans.conjugate()).real / np.abs(spans) ** 2
        nearest = np.abs(offsets - along.clip(0, 1) * spans).argmin(1)
    return line[nearest[:, None] + [0, 1]]


def _equations(segments: np.ndarray) -> np.ndarray:
    """(L, 3) lines through (L, 2, 2) ends, as a x + b y + c = 0 with a unit normal."""
    normals = (segments[:, 1] - segments[:, 0])[:, ::-1] * (1.0, -1.0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return np.column_stack([normals, -(normals * segments[:, 0]).sum(1)])


def _apply(maps: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(..., N, 2): (N, 2) points through (..., 3, 3) homographies; NaN where the depth is not positive."""
    mapped = _homogeneous(points) @ maps.mT
    return mapped[..., :2] / np.where(mapped[..., 2:] > 0, mapped[..., 2:], np.nan)


def _homogeneous(points: np.ndarray) -> np.ndarray:
    return np.concatenate([points, np.ones((len(points), 1))], 1)


def _pixels_to_widths(size: tuple[int, int]) -> np.ndarray:
    height, width = size
    return np.array([[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2], [0, 0, width]]) / width
