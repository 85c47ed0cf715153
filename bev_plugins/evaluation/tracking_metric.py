"""The MMEngine metric that tracks the detections and scores the tracks."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry import PENALTY_AREAS, inside_regions
from ..registry import METRICS
from ..tracking import UNCONFIRMED, PointTracker
from .metrics import FrameMetric, Record, by_sequence
from .result_files import FrameRows, file_stem, write_gsr_submission, write_mot_rows
from .samples import ground_placements, ignored_on_ground, image_truth, predicted_feet
from .tracking import SCORES, TrackedFrame, tracking_scores


@METRICS.register_module()
class TrackingMetric(FrameMetric):
    """MOTA, IDF1, HOTA and IDSW on the ground; for one camera also `image_NAME`, of the same tracks' feet.

    It tracks every frame, and scores the labelled ones whose number is a multiple of the dataset's
    `identity_step`. A match in the image is within half the height of the person's box. Names end as
    `GroundMetric`'s do. Confirmed tracks go to `results/PREFIX/SEQUENCE.txt` as MOTChallenge rows and, for
    Game State Reconstruction, into a submission of that name.

    Args:
        radius: The farthest match on the ground, in metres; by default the dataset's.
        regions: (P, 2) polygons in metres, or "penalty_areas". Adds `region_NAME`, for what is inside them.
        tracker: `PointTracker`'s arguments, and preset="sort" for SORT's lifecycle.
        hindsight: Gives a track its id from its first detection on, which a live stream cannot.
        result_dir: Where `results` goes; by default the work folder. With "", nothing is written.
    """

    def __init__(
        self,
        radius: float | None = None,
        regions: Sequence[ArrayLike] | str | None = None,
        tracker: Mapping[str, Any] | None = None,
        hindsight: bool = False,
        result_dir: str | None = None,
        prefix: str = "track",
    ) -> None:
        if radius is not None and not radius > 0:
            raise InputError(f"TrackingMetric's radius is {radius}. Make it positive, in metres.")
        super().__init__(prefix)
        self.radius, self.result_dir = radius, result_dir
        self.regions = None if regions is None else _polygons(regions)
        self.tracker, self.hindsight = build_tracker(tracker), hindsight

    def keep(self, sample: Record) -> Record:
        found, step = sample["pred_instances"], self.dataset_meta.get("identity_step")
        placements = ground_placements(sample, self.dataset_meta)
        record = {
            "scores": found["scores"],
            "on_ground": bool(placements),
            "placements": placements or {"": found["positions"]},
            "feet": predicted_feet(sample) if len(sample["views"]) == 1 else None,
        }
        if step and sample["frame"] % step == 0 and "gt_instances" in sample:
            people = sample["gt_instances"]
            record |= {"person_ids": people["ids"], "people": people["positions"]}
            record["ignored"] = ignored_on_ground(people)
            if record["feet"] is not None and "boxes" in people:
                record["image"] = image_truth(people)
        return record

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        if not self.dataset_meta.get("identity_step"):
            print_log("The dataset has no identities, so nothing is tracked.", "current", logging.WARNING)
            return {}
        sequences, on_ground = by_sequence(records), records[0]["on_ground"]
        scores: dict[str, Any] = {}
        for index, suffix in enumerate(records[0]["placements"]):
            for frames in sequences.values():
                steps = ((each["placements"][suffix], each["time"], each["scores"]) for each in frames)
                for record, ids in zip(frames, link(self.tracker, steps, self.hindsight), strict=True):
                    record |= {"ids": ids, "positions": record["placements"][suffix]}
            groups = {}
            if on_ground:
                ground = [list(self._on_ground(frames)) for frames in sequences.values()]
                groups[""] = tracking_scores(ground)
                if self.regions is not None:
                    groups["region_"] = tracking_scores(ground, self.regions)
            if index == 0:  # the model's own answer
                groups["image_"] = tracking_scores(map(_in_image, sequences.values()))
                if self.result_dir:
                    self._write_files(Path(self.result_dir, "results"), suffix, sequences, on_ground)
            for start, group in groups.items():
                if group["MOTA"] is not None:
                    scores |= {f"{start}{name}{suffix}": group[name] for name in SCORES}
        return scores

    def _on_ground(self, records: list[Record]) -> Iterator[TrackedFrame]:
        radius = self.radius or self.dataset_meta["match_radius"]
        for each in records:
            if "people" in each:
                truth = each["people"], each["person_ids"]
                yield TrackedFrame(*truth, each["positions"], each["ids"], radius, each["ignored"])

    def _write_files(
        self, folder: Path, suffix: str, sequences: Mapping[str, list[Record]], on_ground: bool
    ) -> None:
        name = file_stem(f"{self.prefix}{suffix}")
        rows = {
            sequence: [_confirmed_rows(record, on_ground) for record in records]
            for sequence, records in sequences.items()
        }
        for sequence, frames in rows.items():
            write_mot_rows(folder / name / f"{file_stem(sequence)}.txt", frames)
        if on_ground and (split := self.dataset_meta.get("gsr_split")):
            prefixes = self.dataset_meta["image_id_prefixes"]
            write_gsr_submission(folder, split, name, ((clip, prefixes[clip], rows[clip]) for clip in rows))


def build_tracker(options: Mapping[str, Any] | None) -> PointTracker:
    """From a config's `PointTracker` arguments, which may include preset="sort"."""
    arguments = dict(options or {})
    preset = arguments.pop("preset", None)
    if preset not in (None, "sort"):
        raise InputError(f"The tracker's preset is '{preset}'. Make it 'sort', or leave it out.")
    try:
        return PointTracker.sort(**arguments) if preset else PointTracker(**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"Correct the tracker's options: {error}") from None


def link(
    tracker: PointTracker, frames: Iterable[tuple[np.ndarray, float, np.ndarray]], hindsight: bool = False
) -> list[np.ndarray]:
    """The (M,) ids for each ((M, 2) metres, seconds, (M,) scores). A NaN position is `UNCONFIRMED`."""
    steps = [(np.isfinite(frame[0]).all(1), *frame) for frame in frames]
    found = tracker.link(
        ((points[placed], time, scores[placed]) for placed, points, time, scores in steps), hindsight
    )
    linked = [np.full(len(placed), UNCONFIRMED) for placed, *_ in steps]
    for ids, (placed, *_), own in zip(linked, steps, found, strict=True):
        ids[placed] = own
    return linked


def _in_image(records: list[Record]) -> Iterator[TrackedFrame]:
    for each in records:
        if "image" in each:
            feet, gates, ignored = each["image"]
            yield TrackedFrame(feet, each["person_ids"], each["feet"], each["ids"], gates, ignored)


def _confirmed_rows(record: Record, on_ground: bool) -> FrameRows:
    kept = record["ids"] != UNCONFIRMED
    positions = record["positions"][kept] if on_ground else None
    feet = None if record["feet"] is None else record["feet"][kept]
    return FrameRows(record["frame"], record["scores"][kept], positions, record["ids"][kept], feet)


def _polygons(regions: Sequence[ArrayLike] | str) -> list[np.ndarray]:
    try:
        named = isinstance(regions, str) and regions == "penalty_areas"
        polygons = [np.asarray(region, np.float64) for region in (PENALTY_AREAS if named else regions)]
        inside_regions(np.empty((0, 2)), polygons)
    except TypeError, ValueError:
        raise InputError(
            "TrackingMetric's regions must be 'penalty_areas' or a list of polygons, as in "
            "[[(0,0),(5,0),(5,5)]]. Correct them."
        ) from None
    return polygons
