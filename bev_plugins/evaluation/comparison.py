"""Scoring a result file against a ground truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..people import PeopleTable
from .detection import Frame, detection_scores
from .scored_files import ScoredFile, read_scored_file
from .scored_frames import Coverage, frames_to_score, labelled_frames
from .sweep import write_sweep
from .tracking import SCORES, TrackedFrame, tracking_scores
from .units import Thresholds, choose_thresholds

TIME_ROUNDING = 0.0501  # seconds by which a time with one decimal can be off
MOST_IDS = 6000  # in a sequence of both files together: TrackEval's memory grows with the square
NO_ROWS = np.empty(0, np.int64)

Rows = dict[int, np.ndarray]  # a sequence's frames, and the numbers of their rows


@dataclass(frozen=True)
class FileScores:
    """`scores` have the keys of metrics.json. `notes` are sentences that say what was scored, and how."""

    scores: dict[str, float | None]
    notes: list[str]


class _Pair(NamedTuple):
    """A scored frame, and the rows of the people whom each file has in it."""

    frame: int
    true: np.ndarray
    found: np.ndarray
    outside: np.ndarray | bool  # which of those found are off the ground that was labelled


def compare_files(
    truth_path: Path,
    result_path: Path,
    frames: str | None = None,
    threshold: float | None = None,
    track_threshold: float | None = None,
    sweep: Path | None = None,
) -> FileScores:
    """The arguments are those of `bev-plugins evaluate`. What is not certain without them is refused."""
    truth, result = read_scored_file(truth_path, True), read_scored_file(result_path, False)
    limits = choose_thresholds(truth, result, threshold, track_threshold)
    sequences, notes = _pair_frames(truth, result, frames, limits.unit == "cells")
    people, found = (
        file.people.positions * scale for file, scale in zip((truth, result), limits.scales, strict=True)
    )
    pairs = [pair for each in sequences for pair in each]
    scored = [Frame(people[p.true], found[p.found], truth.ignored[p.true], p.outside) for p in pairs]
    scores = {f"bev/{name}": value for name, value in detection_scores(scored, limits.detection).items()}
    notes.append(f"The threshold is {limits.describe(limits.detection)}.")
    if sweep:
        given = np.full(len(found), np.nan) if result.people.scores is None else result.people.scores
        ranked = [(frame, given[pair.found]) for frame, pair in zip(scored, pairs, strict=True)]
        notes += write_sweep(sweep, ranked, limits.detection, result_path)
    if scores["bev/MODA"] is None:
        notes.append("There is no ground truth in these frames, so MODA and recall are undefined.")
    if truth.people.ids is None or result.people.ids is None:
        return FileScores(scores, notes)
    tracks, note = _score_tracks(
        truth, (people, truth.people.ids), (found, result.people.ids), sequences, limits
    )
    return FileScores(scores | tracks, [*notes, note])


def _pair_frames(
    truth: ScoredFile, result: ScoredFile, chosen: str | None, in_cells: bool
) -> tuple[list[list[_Pair]], list[str]]:
    """Each sequence's scored frames, and sentences on those and on the others."""
    # Where either is a people.csv, a generic truth has no rows for the frames that nobody labelled.
    is_people_csv = truth.path.suffix.lower() == ".csv" and not truth.is_whole
    is_listed = truth.lists_frames or (truth.is_generic and (is_people_csv or result.lists_frames))
    sequences, unlabelled, left_out, untested = [], 0, 0, 0
    for true_rows, found_rows in _pair_sequences(truth, result, chosen is not None):
        _require_same_times(truth, result, true_rows, found_rows)
        labelled = Coverage(true_rows.keys(), is_listed)
        frames = frames_to_score(labelled, Coverage(found_rows.keys(), result.lists_frames), chosen, in_cells)
        rows = ((n, true_rows.get(n, NO_ROWS), found_rows.get(n, NO_ROWS)) for n in sorted(frames))
        sequences.append([_pair(truth.people, result.people, *each) for each in rows])
        detected = labelled_frames(labelled, found_rows.keys())
        unlabelled += len(found_rows) - len(detected)
        left_out += len(detected - frames)
        untested += len(true_rows.keys() - frames)
    if not (pairs := [pair for each in sequences for pair in each]):
        raise InputError(f"{truth.path} and {result.path} have no frames to score. Check them and --frames.")
    numbers = [pair.frame for pair in pairs]
    counts = (
        (sum(not len(pair.found) for pair in pairs), "of them have no detections"),
        (sum(not len(pair.true) for pair in pairs), "of them have nobody in the ground truth"),
        (untested, "labelled frames are left out"),
        (left_out, "frames of the result are outside --frames"),
        (unlabelled, "frames of the result are unlabelled, and left out"),
    )
    notes = [f"Scored {len(pairs)} frames from {min(numbers)} to {max(numbers)}."]
    return sequences, notes + [f"{count} {what}." for count, what in counts if count]


def _pair(truth: PeopleTable, result: PeopleTable, frame: int, true: np.ndarray, found: np.ndarray) -> _Pair:
    found, outside = found[result.is_person[found]], False
    if truth.grounds is not None and len(true):
        low, high = np.fmin.reduce(truth.grounds[true, ::2]), np.fmax.reduce(truth.grounds[true, 1::2])
        outside = ((result.positions[found] < low) | (result.positions[found] > high)).any(1)
    return _Pair(frame, true[truth.is_person[true]], found, outside)


def _pair_sequences(truth: ScoredFile, result: ScoredFile, has_frames: bool) -> Iterator[tuple[Rows, Rows]]:
    """By their names, unless each file has only one."""
    true, found = _by_sequence(truth), _by_sequence(result)
    if len(true) == len(found) == 1:
        yield from zip(true.values(), found.values(), strict=True)
        return
    if not (found.keys() <= true.keys() and (has_frames or len(found) == len(true))):
        raise InputError(
            f"{truth.path} and {result.path} do not have the same sequences: one has {len(true)}, the other "
            f"{len(found)}, and {len(true.keys() & found.keys())} are in both. Give the same ones in each."
        )
    yield from ((true[name], found.get(name, {})) for name in true)


def _by_sequence(file: ScoredFile) -> dict[Any, Rows]:
    if file.sequences is None or not len(file.sequences):
        return {None: file.people.rows_by_frame()}
    return {name: file.people.rows_by_frame(file.sequences == name) for name in np.unique(file.sequences)}


def _require_same_times(truth: ScoredFile, result: ScoredFile, true_rows: Rows, found_rows: Rows) -> None:
    """A frame must mean the same moment in both, to within half a frame."""
    frames = np.array(sorted(true_rows.keys() & found_rows.keys()))
    if truth.people.times is None or result.people.times is None or not len(frames):
        return
    true, found = (
        np.array([np.fmin.reduce(times[rows[frame]]) for frame in frames.tolist()])
        for times, rows in ((truth.people.times, true_rows), (result.people.times, found_rows))
    )
    periods = np.concatenate([np.diff(times) / np.diff(frames) for times in (true, found)])
    period = min(periods[periods > 0], default=0.0)
    if len(apart := np.flatnonzero(np.abs(true - found) > max(period / 2, TIME_ROUNDING))):
        index = apart[0]
        raise InputError(
            f"The times disagree: frame {frames[index]} is at {true[index]:.3f} s in {truth.path}, but at "
            f"{found[index]:.3f} s in {result.path}. Make both files at the same frame rate and start."
        )


def _score_tracks(
    truth: ScoredFile,
    true: tuple[np.ndarray, np.ndarray],
    found: tuple[np.ndarray, np.ndarray],
    sequences: list[list[_Pair]],
    limits: Thresholds,
) -> tuple[dict[str, float | None], str]:
    """From each file's (R, 2) positions and (R,) ids: the scores, and a sentence on them or on their absence.

    A frame in which no true person has an id is left out. In the others, people without one are ignored.
    """
    if limits.track is None:
        return {}, "For tracking scores, give their gate in the unit of the files, with --track-threshold."
    (people, person_ids), (positions, ids) = true, found
    ignored, tracked = truth.ignored | (person_ids < 0), []
    for pairs in sequences:
        pairs = [pair for pair in pairs if not len(pair.true) or person_ids[pair.true].max() >= 0]
        named = [person_ids[p.true][~ignored[p.true]] for p in pairs], [ids[p.found] for p in pairs]
        for side, name in zip(named, ("ground truth", "result"), strict=True):
            for pair, each in zip(pairs, side, strict=True):
                if len(set(given := each[each >= 0].tolist())) < len(given):
                    return (
                        {},
                        f"There are no tracking scores: frame {pair.frame} of the {name} repeats an id.",
                    )
        if sum(len(np.unique(np.concatenate([NO_ROWS, *side]))) for side in named) > MOST_IDS:
            return {}, f"There are no tracking scores for over {MOST_IDS} ids. Choose fewer --frames."
        tracked.append(pairs)
    scores = tracking_scores(
        (
            TrackedFrame(
                people[own],
                person_ids[own],
                positions[other],
                ids[other],
                limits.track,
                ignored[own],
                outside,
            )
            for _, own, other, outside in pairs
        )
        for pairs in tracked
    )
    note = f"Tracks are scored on {sum(map(len, tracked))} frames, within {limits.describe(limits.track)}."
    return {f"track/{name}": scores[name] for name in SCORES}, note
