"""MMEngine metrics over the array functions."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mmengine
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from ..files import replacing
from ..registry import METRICS
from .detection import detection_scores
from .result_files import write_positions

Record = dict[str, Any]


class FrameMetric(BaseMetric):
    """Keeps exactly one record a frame, as gathering from several processes requires, and sorts them."""

    def __init__(self, prefix: str) -> None:
        # "gpu" gathers through the process group, gloo too, where "cpu" needs a shared folder.
        super().__init__(collect_device="gpu", prefix=prefix)

    def process(self, data_batch: Any, data_samples: Sequence[Record]) -> None:
        for sample in data_samples:
            record = {key: sample[key] for key in ("sequence", "frame", "time")} | sample["pred_instances"]
            if "gt_instances" in sample:
                record["people"] = sample["gt_instances"]["positions"]
            self.results.append(record)

    def compute_metrics(self, results: list[Record]) -> dict[str, Any]:
        return self.summarise(sorted(results, key=lambda record: (record["sequence"], record["frame"])))

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        raise NotImplementedError


@METRICS.register_module()
class GroundMetric(FrameMetric):
    """MODA, MODP, precision and recall on the labelled frames.

    Positions are first rounded to the benchmark's lattice, so these are the scores of its result files.

    Args:
        radius: The farthest match, in metres; by default the dataset's.
        result_dir: Where `gt.txt` and `test.txt` go; by default the work folder.
    """

    def __init__(
        self, radius: float | None = None, result_dir: str | None = None, prefix: str = "bev"
    ) -> None:
        super().__init__(prefix)
        self.radius, self.result_dir = radius, result_dir

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        lattice, radius = self.dataset_meta["lattice"], self.radius or self.dataset_meta["match_radius"]
        records = [record for record in records if "people" in record]
        people, found = (
            [lattice.to_steps(record[key]) for record in records] for key in ("people", "positions")
        )
        if self.result_dir:
            frames = [record["frame"] for record in records]
            write_positions(Path(self.result_dir, "gt.txt"), dict(zip(frames, people, strict=True)))
            write_positions(Path(self.result_dir, "test.txt"), dict(zip(frames, found, strict=True)))
        scores = detection_scores(zip(people, found, strict=True), radius / lattice.step)
        if scores["MODA"] is None:
            print_log(
                "Nobody is in the scored frames: MODA and recall are undefined.", "current", logging.WARNING
            )
        return {name: value for name, value in scores.items() if value is not None}


@METRICS.register_module()
class DumpPositions(FrameMetric):
    """Writes every frame's record, in metres, to a `.json` or `.pkl` file."""

    def __init__(self, path: str) -> None:
        super().__init__("dump")
        self.path = Path(path)

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        with replacing(self.path) as draft:
            mmengine.dump(records, draft, file_format=self.path.suffix[1:].lower())
        return {}
