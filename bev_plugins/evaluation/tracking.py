"""MOTA, IDF1 and HOTA of points, by TrackEval. Distances are in any one unit, such as metres or pixels.

A pair's similarity falls linearly from 1, through TrackEval's threshold of 0.5 at the gate, to 0 at twice
the gate. HOTA averages over all thresholds.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..geometry import inside_regions
from ..tracking import UNCONFIRMED

THRESHOLD = 0.5
SCORES = ("MOTA", "IDF1", "HOTA", "IDSW")  # those that are reported


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """One frame's truth and tracks.

    Attributes:
        people: (N, 2) true positions, whose identities are `person_ids` (N,).
        positions: (M, 2) detections, whose tracks are `ids` (M,). Those that are `UNCONFIRMED` do not count.
        gate: The farthest match: one distance, or (N,), one for each person.
        ignored: (N,) whether a person is never a miss, and a detection matched to them no false alarm.
        outside: (M,) which detections are dropped unless they match somebody.
    """

    people: np.ndarray
    person_ids: np.ndarray
    positions: np.ndarray
    ids: np.ndarray
    gate: float | np.ndarray
    ignored: np.ndarray | bool = False
    outside: np.ndarray | bool = False


def tracking_scores(
    sequences: Iterable[Iterable[TrackedFrame]], regions: Sequence[ArrayLike] | None = None
) -> dict[str, float | None]:
    """Scores sequences of frames in time order, pooling the counts. Ids mean nothing across sequences.

    With `regions`, only the people and the detections inside one of those (P, 2) polygons count.
    Rates are in percent. MOTA can be negative. With nobody in any frame, the rates are undefined: None.
    """
    from trackeval.metrics import CLEAR, HOTA, Identity

    metrics = [kind({"THRESHOLD": THRESHOLD, "PRINT_CONFIG": False}) for kind in (CLEAR, Identity, HOTA)]
    prepared = (_sequence_data(frames, regions) for frames in list(sequences) or [[]])
    results = [[metric.eval_sequence(data) for metric in metrics] for data in prepared]
    clear, identity, hota = (
        metric.combine_sequences(dict(enumerate(each)))
        for metric, each in zip(metrics, zip(*results, strict=True), strict=True)
    )
    rates = {"MOTA": clear["MOTA"], "IDF1": identity["IDF1"], "HOTA": hota["HOTA"].mean()}
    anybody = clear["CLR_TP"] + clear["CLR_FN"] > 0
    return {
        **{name: 100 * float(rate) if anybody else None for name, rate in rates.items()},
        "IDSW": int(clear["IDSW"]),
        **{name: int(clear[f"CLR_{name}"]) for name in ("TP", "FP", "FN")},
    }


def _sequence_data(frames: Iterable[TrackedFrame], regions: Sequence[ArrayLike] | None) -> dict[str, Any]:
    """What TrackEval's metrics read. They need each side's ids to count from 0."""
    counted = [_counted(frame, regions) for frame in frames]
    data: dict[str, Any] = {"num_timesteps": len(counted), "similarity_scores": [row[2] for row in counted]}
    for index, side in enumerate(("gt", "tracker")):
        ids = [row[index] for row in counted]
        if repeats := [place for place, each in enumerate(ids) if len(set(each.tolist())) < len(each)]:
            owner = ("people", "detections")[index]
            raise ValueError(f"Two {owner} share an id in a sequence's frame {repeats[0]}, counted from 0.")
        known = np.unique(np.concatenate(ids)) if ids else np.zeros(0)
        data[f"{side}_ids"] = [np.searchsorted(known, each) for each in ids]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(known), sum(map(len, ids))
    return data


def _counted(
    frame: TrackedFrame, regions: Sequence[ArrayLike] | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (N,) ids of the people who count, the (M,) of the detections, and their (N, M) similarities."""
    reach = 2 * np.reshape(frame.gate, (-1, 1)) * (1 + 1e-9)
    similarity = np.fmax(1 - cdist(frame.people, frame.positions) / reach, 0)  # a NaN point matches nothing
    people, found = ~np.broadcast_to(frame.ignored, len(frame.people)), frame.ids != UNCONFIRMED
    if np.any(frame.ignored) or np.any(frame.outside):
        allowed = (similarity >= THRESHOLD) & found
        rows, columns = linear_sum_assignment(similarity * allowed, maximize=True)
        matched = allowed[rows, columns]
        found &= np.logical_not(frame.outside)
        found[columns[matched]] = people[rows[matched]]
    if regions is not None:
        people &= inside_regions(frame.people, regions)
        found &= inside_regions(frame.positions, regions)
    return frame.person_ids[people], frame.ids[found], similarity[np.ix_(people, found)]
