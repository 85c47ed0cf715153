"""Which detection continues which track, and when tracks begin and end."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from ..limits import LONGEST_UNSEEN
from . import kalman

UNCONFIRMED = -1
STRANGER_DENSITY = 2e-3  # newcomers and false alarms per square metre; a likelier track takes the detection
MISSED_PENALTY = 0.5  # log odds against a track that was not seen in the last frame
UNCONFIRMED_PENALTY = 2.0  # and against one that may be a false alarm
UNCONFIRMED_SURVIVAL = 0.3  # seconds
RECALLED = 4  # times `survival`: the past from which the filter is settled again
SLACK = 1e-6  # seconds; rounding in the frame times must not decide a track's fate

TRACK = np.dtype(
    [
        ("mean", float, (2, 2)),
        ("covariance", float, (2, 2)),
        ("id", np.int64),
        ("birth", np.int64),  # how many tracks began before it
        ("seen", float),  # seconds in view
        ("unseen", float),  # seconds since the last detection
        ("streak", np.int64),  # consecutive frames with a match
        ("misses", np.int64),  # and without one
    ]
)


class PointTracker:
    """Gives identities to ground positions, one frame after another. It keeps only the living tracks.

    The defaults suit people on foot, at 2 to 25 frames a second. For football players, take
    `noise=0.3, speed=4, agility=2`.

    Args:
        noise: A detection's standard error along each axis, in metres.
        speed: The standard deviation of a newcomer's velocity along each axis, in metres per second.
        agility: That of the change in a moving person's velocity over one second, in metres per second.
        survival: The longest time between two detections of one track, in seconds.
        confirmation: The seconds in view that earn a track its id. A detection counts for its frame's
            interval, and it takes two in a row at least. A sequence's first frame gets its ids at once.

    Attributes:
        latest_velocities: (N, 2) metres a second for the last frame's detections; NaN where there is no id.

    >>> tracker = PointTracker()
    >>> tracker.update([[0, 0], [5, 5]], time=0.0).tolist()
    [1, 2]
    >>> tracker.update([[5.1, 5], [9, 9], [0, 0.1]], time=0.1).tolist()
    [2, -1, 1]
    """

    def __init__(
        self,
        noise: float = 0.25,
        speed: float = 1.2,
        agility: float = 0.25,
        survival: float = LONGEST_UNSEEN,
        confirmation: float = 0.25,
    ) -> None:
        for name, value in dict(noise=noise, speed=speed, agility=agility, survival=survival).items():
            if not 0 < value < math.inf:
                raise ValueError(f"{name} must be positive and finite, not {value}.")
        if not 0 <= confirmation < math.inf:
            raise ValueError(f"confirmation must be 0 or more seconds, not {confirmation}.")
        self.noise, self.speed, self.agility = noise, speed, agility
        self.survival, self.confirmation = survival, confirmation
        self.reset()

    @staticmethod
    def sort(**motion: float) -> PointTracker:
        """With the lifecycle of SORT (Bewley et al., 2016). Takes `noise`, `speed` and `agility`.

        After a sequence's first three frames, a track shows its id only from its third match in a row.
        It ends at its second miss in a row.
        """
        if unknown := sorted(motion.keys() - {"noise", "speed", "agility"}):
            raise TypeError(f"SORT counts frames, and takes noise, speed and agility, not {unknown[0]}.")
        return _SortTracker(**motion)

    def reset(self) -> None:
        """Forgets everything, for a new sequence. Ids start again from 1."""
        self._tracks = np.zeros(0, TRACK)
        self._time = 0.0
        self._frames = self._last_id = self._births = 0
        self._latest = np.zeros(0, np.int64)  # the birth of each of the last frame's detections' tracks
        self.latest_velocities = np.zeros((0, 2))

    def update(self, positions: ArrayLike, time: float, scores: ArrayLike | None = None) -> np.ndarray:
        """The (N,) ids of one frame's detections; `UNCONFIRMED` (-1) for those that have none yet.

        Call it for empty frames too. A refused frame leaves the tracker as it was.

        Args:
            positions: (N, 2) metres.
            time: Seconds, later than the last frame's.
            scores: (N,) from 0 to 1. Where detections compete for a track, the more confident is favoured.
        """
        points, weights = _checked(positions, scores)
        interval = self._advance(float(time))
        rows, columns = self._assign(points, weights)

        tracks = self._tracks
        tracks["mean"][rows], tracks["covariance"][rows] = kalman.correct(
            tracks["mean"][rows], tracks["covariance"][rows], points[columns], self.noise
        )
        matched = np.bincount(rows, minlength=len(tracks)) > 0
        tracks["streak"] = np.where(matched, tracks["streak"] + 1, 0)
        tracks["misses"] = np.where(matched, 0, tracks["misses"] + 1)

        strangers = np.delete(np.arange(len(points)), columns)
        born = np.zeros(len(strangers), TRACK)
        born["mean"], born["covariance"] = kalman.start(points[strangers], self.noise, self.speed)
        born["id"], born["birth"] = UNCONFIRMED, self._births + np.arange(len(born))
        self._births += len(born)
        owners = np.empty(len(points), np.intp)
        owners[columns], owners[strangers] = rows, len(tracks) + np.arange(len(born))
        self._tracks = tracks = np.concatenate([tracks, born])
        tracks["seen"][owners] += interval
        tracks["unseen"][owners] = 0
        self._latest = tracks["birth"][owners]

        shown = self._confirmed(tracks)[owners]
        unnamed = owners[shown & (tracks["id"][owners] == UNCONFIRMED)]
        tracks["id"][unnamed] = self._last_id + 1 + np.arange(len(unnamed))
        self._last_id += len(unnamed)
        self.latest_velocities = np.where(shown[:, None], tracks["mean"][owners, 1], np.nan)
        return np.where(shown, tracks["id"][owners], UNCONFIRMED)

    def link(
        self, frames: Iterable[tuple[ArrayLike, float, ArrayLike | None]], hindsight: bool = False
    ) -> list[np.ndarray]:
        """Resets, then gives the ids for a whole recording, whose frames are `update`'s arguments.

        With `hindsight`, a track that was ever confirmed has its id from its first detection on.
        """
        self.reset()
        steps = [(self.update(*frame), self._latest) for frame in frames]
        earned = np.full(self._births, UNCONFIRMED)
        for ids, births in steps:
            earned[births] = np.maximum(earned[births], ids)
        return [earned[births] if hindsight else ids for ids, births in steps]

    def carry_on(
        self, frames: Sequence[tuple[np.ndarray, float, np.ndarray, np.ndarray]], last_id: int
    ) -> None:
        """Resets, then takes up where another tracker left off. New ids follow `last_id`.

        `frames` are that one's last: each has `update`'s arguments, and then the ids that it gave.
        """
        self.reset()
        for positions, time, scores, ids in frames:
            if time >= frames[-1][1] - RECALLED * self.survival:
                self._last_id = last_id
                self.update(positions, time, scores)
                known = self._tracks["id"]
                known[np.isin(known, ids)] = UNCONFIRMED
                known[np.searchsorted(self._tracks["birth"], self._latest)] = ids
        self._last_id = last_id

    def _advance(self, time: float) -> float:
        """Brings the tracks that last so long to `time`, and returns the interval."""
        if not math.isfinite(time):
            raise ValueError(f"time must be a finite number of seconds, not {time}.")
        if self._frames and time <= self._time:
            raise ValueError(
                f"time must increase, but {time} s follows {self._time} s. Call reset() between sequences."
            )
        interval = time - self._time if self._frames else 0.0
        self._time, self._frames = time, self._frames + 1
        self._tracks["unseen"] += interval
        self._tracks = tracks = self._tracks[self._alive(self._tracks)]
        tracks["mean"], tracks["covariance"] = kalman.predict(
            tracks["mean"], tracks["covariance"], interval, self.agility
        )
        return interval

    def _assign(self, points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest pairs, as indices of tracks and of detections. The gate is at even odds."""
        tracks = self._tracks
        doubt = MISSED_PENALTY * (tracks["misses"] > 0) + UNCONFIRMED_PENALTY * (tracks["id"] == UNCONFIRMED)
        odds = kalman.log_densities(tracks["mean"], tracks["covariance"], points, self.noise)
        odds -= math.log(STRANGER_DENSITY) + doubt[:, None]
        rows, columns = linear_sum_assignment(odds.clip(min=0) * -weights)
        kept = odds[rows, columns] > 0
        return rows[kept], columns[kept]

    def _alive(self, tracks: np.ndarray) -> np.ndarray:
        doubtful = (tracks["id"] == UNCONFIRMED) & (tracks["misses"] > 0)
        limit = np.where(doubtful, min(UNCONFIRMED_SURVIVAL, self.survival), self.survival)
        return tracks["unseen"] <= limit + SLACK

    def _confirmed(self, tracks: np.ndarray) -> np.ndarray:
        earned = (tracks["seen"] >= self.confirmation - SLACK) & (tracks["streak"] > 0)
        return (tracks["id"] != UNCONFIRMED) | earned | (self._frames == 1)


class _SortTracker(PointTracker):
    def _alive(self, tracks: np.ndarray) -> np.ndarray:
        return tracks["misses"] <= 1

    def _confirmed(self, tracks: np.ndarray) -> np.ndarray:
        return (tracks["streak"] >= 3) | (self._frames <= 3)


def _checked(positions: ArrayLike, scores: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) positions and their (N,) positive weights in the assignment."""
    points = np.asarray(positions, np.float64)
    if points.shape == (0,):
        points = points.reshape(0, 2)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"positions must have the shape (N, 2), not {points.shape}.")
    if not np.isfinite(points).all():
        row = np.isfinite(points).all(1).argmin()
        raise ValueError(f"positions must be finite, but row {row} is {points[row].tolist()}. Leave it out.")
    weights = np.ones(len(points)) if scores is None else np.asarray(scores, np.float64)
    if weights.shape != (len(points),):
        raise ValueError(f"scores must have the shape ({len(points)},), not {weights.shape}.")
    if not ((weights >= 0) & (weights <= 1)).all():
        raise ValueError("scores must lie between 0 and 1.")
    return points, 1 + weights
