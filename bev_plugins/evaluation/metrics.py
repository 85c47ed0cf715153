"""MMEngine metrics over the array functions."""

import logging
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import mmengine
import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from ..errors import InputError
from ..files import replacing
from ..geometry import bev_window
from ..registry import METRICS
from .detection import Frame, mean_scores
from .result_files import FrameRows, file_stem, write_mot_rows, write_positions
from .samples import frame_of, ground_placements
from .social import is_pitched

Record = dict[str, Any]


def by_sequence(records: list[Record]) -> dict[str, list[Record]]:
    """Groups sorted records."""
    return {name: list(group) for name, group in groupby(records, lambda record: record["sequence"])}


class FrameMetric(BaseMetric):
    """Keeps exactly one record a frame, as gathering from several processes requires, and sorts them."""

    def __init__(self, prefix: str) -> None:
        # "gpu" gathers through the process group, gloo too, where "cpu" needs a shared folder.
        super().__init__(collect_device="gpu", prefix=prefix)

    def process(self, data_batch: Any, data_samples: Sequence[Record]) -> None:
        for sample in data_samples:
            self.results.append(
                {key: sample[key] for key in ("sequence", "frame", "time")} | self.keep(sample)
            )

    def compute_metrics(self, results: list[Record]) -> dict[str, Any]:
        return self.summarise(sorted(results, key=lambda record: (record["sequence"], record["frame"])))

    def keep(self, sample: Record) -> Record:
        """What `summarise` needs of a sample."""
        raise NotImplementedError

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        raise NotImplementedError


@METRICS.register_module()
class GroundMetric(FrameMetric):
    """MODA, MODP, precision and recall on the labelled frames.

    Where the benchmark has a lattice, positions are first rounded to it, so these are the scores of its
    `gt.txt` and `test.txt`. Otherwise they stay in metres, and go to `results/SEQUENCE.txt` as MOTChallenge
    rows. The files do not depend on `radius`, so metrics at several radii can share a folder.

    If the camera was predicted, each score comes again as NAME_true_camera: the same feet, rightly placed.
    Scores with a camera that was fitted to the labels are NAME_label_camera, whether twins or the only ones.
    With a stand-in camera there are none.

    Args:
        radius: The farthest match, in metres; by default the dataset's.
        result_dir: Where the result files go; by default the work folder.
        by_sequence: Gives the mean of the sequences' rates, as GMVD does, instead of pooling their counts.
    """

    def __init__(
        self,
        radius: float | None = None,
        result_dir: str | None = None,
        prefix: str = "bev",
        by_sequence: bool = False,
    ) -> None:
        if radius is not None and not radius > 0:
            raise InputError(f"GroundMetric's radius is {radius}. Make it positive, in metres.")
        super().__init__(prefix)
        self.radius, self.result_dir, self.by_sequence = radius, result_dir, by_sequence

    def keep(self, sample: Record) -> Record:
        found, area_only = sample["pred_instances"], self.dataset_meta.get("area_only", False)
        if not (placements := ground_placements(sample, self.dataset_meta)):
            return {}
        labelled = placements if "gt_instances" in sample else {}
        frames = {suffix: frame_of(sample, positions, area_only) for suffix, positions in labelled.items()}
        return {"positions": found["positions"], "scores": found["scores"], "by_suffix": frames}

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        if not all("by_suffix" in record for record in records):
            print_log(
                "The camera is only a stand-in, so there are no ground scores.", "current", logging.WARNING
            )
            return {}
        lattice, radius = self.dataset_meta.get("lattice"), self.radius or self.dataset_meta["match_radius"]
        for record in records:  # MMEngine has made plain tuples of them
            record["by_suffix"] = {suffix: Frame(*frame) for suffix, frame in record["by_suffix"].items()}
        if self.result_dir:
            self._write_files(Path(self.result_dir), records)
        frames: dict[str, dict[str, list[Frame]]] = {}
        for record in records:
            for suffix, frame in record["by_suffix"].items():
                if lattice:
                    people, found = lattice.to_steps(frame.people), lattice.to_steps(frame.detections)
                    frame = frame._replace(people=people, detections=found)
                group = record["sequence"] if self.by_sequence else ""
                frames.setdefault(suffix, {}).setdefault(group, []).append(frame)
        scores = {
            name + suffix: value
            for suffix in frames
            for name, value in mean_scores(
                frames[suffix].values(), radius / lattice.step if lattice else radius
            ).items()
            if value is not None
        }
        if not any(name.startswith("MODA") for name in scores):
            print_log(
                "No test frame has a labelled person: MODA and recall are undefined.",
                "current",
                logging.WARNING,
            )
        return scores

    def _write_files(self, folder: Path, records: list[Record]) -> None:
        if lattice := self.dataset_meta.get("lattice"):
            frames = {record["frame"]: record["by_suffix"][""] for record in records if record["by_suffix"]}
            write_positions(folder / "gt.txt", {n: lattice.to_steps(frames[n].people) for n in frames})
            write_positions(folder / "test.txt", {n: lattice.to_steps(frames[n].detections) for n in frames})
        else:
            for sequence, group in by_sequence(records).items():
                rows = (FrameRows(record["frame"], record["scores"], record["positions"]) for record in group)
                write_mot_rows(folder / "results" / f"{file_stem(sequence)}.txt", rows)


@METRICS.register_module()
class DumpPositions(FrameMetric):
    """Writes every frame's detections, true people and predicted camera to a `.json` or `.pkl` file.

    The detections are those that `predict` reports. Where some true people do not count, `ignored` says who.
    """

    def __init__(self, path: str) -> None:
        super().__init__("dump")
        self.path = Path(path)

    def keep(self, sample: Record) -> Record:
        record = {name: value for name, value in sample["pred_instances"].items() if name != "attention"}
        if camera := sample.get("pred_camera"):
            ground = bev_window(camera) if is_pitched(camera) else sample["ground"]
            record["positions"], kept = ground.confine(record["positions"])
            record = {name: values[kept] for name, values in record.items()} | {"camera": camera.to_dict()}
        if "gt_instances" in sample:
            frame = frame_of(sample, record["positions"], self.dataset_meta.get("area_only", False))
            record |= {"people": frame.people} | ({"ignored": frame.ignored} if np.any(frame.ignored) else {})
        return record

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        with replacing(self.path) as draft:
            mmengine.dump(records, draft, file_format=self.path.suffix[1:].lower())
        return {}
