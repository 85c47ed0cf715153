"""Videos of the test sequences."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...datasets import read_view_image
from ...errors import InputError
from ...evaluation.metrics import FrameMetric, Record, by_sequence
from ...evaluation.result_files import file_stem
from ...evaluation.tracking_metric import TrackingMetric, build_tracker, link
from ...people import People
from ...registry import HOOKS
from ...visualization.video import track_video

PEOPLE_KEYS = ("positions", "scores", "time", "cameras", "ground")


class _Gatherer(FrameMetric):
    """Brings what a video needs, which is no images, from all processes to the first."""

    def __init__(self) -> None:
        super().__init__("video")
        self.sequences: Mapping[str, list[Record]] = {}

    def keep(self, sample: Record) -> Record:
        found = sample["pred_instances"]
        cameras = [sample.get("pred_camera", view.camera) for view in sample["views"]]
        record = {"positions": found["positions"], "scores": found["scores"], "cameras": cameras}
        return record | {key: sample[key] for key in ("ground", "image_paths")}

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        self.sequences = by_sequence(records)
        return {}


@HOOKS.register_module()
class DrawVideosHook(Hook):
    """After testing, writes `out_dir/SEQUENCE.mp4`: the camera views beside a minimap of the tracks.

    The tracks are those of the first `TrackingMetric`, or of the default tracker if there is none.
    """

    def __init__(self, out_dir: str) -> None:
        self.out_dir, self.gatherer = Path(out_dir), _Gatherer()

    def before_test(self, runner: Runner) -> None:
        if not runner.test_dataloader.dataset.metainfo.get("identity_step"):
            raise InputError(
                "This dataset's images are not sequences, so --video has no tracks. Use --show-dir."
            )
        if self.gatherer not in runner.test_evaluator.metrics:
            runner.test_evaluator.metrics.append(self.gatherer)

    @master_only
    def after_test(self, runner: Runner) -> None:
        metrics = runner.test_evaluator.metrics
        tracker = next((m.tracker for m in metrics if isinstance(m, TrackingMetric)), build_tracker(None))
        for sequence, records in self.gatherer.sequences.items():
            path = self.out_dir / f"{file_stem(sequence)}.mp4"
            ids = link(tracker, ((each["positions"], each["time"], each["scores"]) for each in records))
            _write_video(path, records, ids)
            runner.logger.info(f"Saved {path}")


def _write_video(path: Path, records: list[Record], ids: list[np.ndarray]) -> None:
    intervals = np.diff([record["time"] for record in records])
    with track_video(path, 1 / float(np.median(intervals)) if len(intervals) else 1) as add:
        for record, tracks in zip(records, ids, strict=True):
            people = People(ids=tracks, **{key: record[key] for key in PEOPLE_KEYS})
            paths = zip(people.cameras, record["image_paths"], strict=True)
            add(people, {camera.name: read_view_image(image) for camera, image in paths})
