"""What a run leaves: the files in its work folder, and pictures of the test frames."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...evaluation.result_files import picture_name
from ...files import write_text
from ...images import write_image
from ...registry import HOOKS
from ...structures import BEVDataSample
from ...visualization.canvas import require_display, show
from ...visualization.samples import draw_result
from ..checkpoint import numbered_checkpoints, write_checkpoint
from ..dataset_wrappers import unwrapped
from ..resuming import named_source
from ..running_model import averaged_weights, describe_model, detector_of
from ..scenery import Scenery

RESULTS = ("model.pth", "metrics.json", "gt.txt", "test.txt", "results")
CHECKPOINTS = ("epoch_*.pth", "iter_*.pth", "best_*.pth", "last_checkpoint")


@HOOKS.register_module()
class OutputFilesHook(Hook):
    """Writes `model.pth` and `metrics.json`. What an earlier training left goes to `earlier/<time>/`."""

    priority = "LOWEST"
    _scenery: Scenery | None = None

    @master_only
    def before_train(self, runner: Runner) -> None:
        folder = Path(runner.work_dir)
        source = named_source(runner.cfg.get("resume"), runner.cfg.get("load_from"))
        continues = runner.iter > 0 and (not source or source.parent.resolve() == folder.resolve())
        earlier = [path for pattern in CHECKPOINTS for path in folder.glob(pattern)]
        if continues:  # only what came after the checkpoint is another run's
            reached = {"epoch": runner.epoch, "iter": runner.iter}
            earlier = [
                path
                for unit in reached
                for n, path in numbered_checkpoints(folder, unit).items()
                if n > reached[unit]
            ]
        self._makes_new_model = bool(earlier) or not continues or runner.iter < runner.max_iters
        if self._makes_new_model:
            earlier += _results(folder)
        if earlier:
            _archive(runner, earlier)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        """Any checkpoint can stand in for `model.pth`, so each knows the scenery."""
        self._scenery = self._scenery or Scenery.of(
            unwrapped(runner.train_dataloader.dataset), describe_model(runner)["fixed_cameras"]
        )
        checkpoint.update(self._scenery.to_stored())

    @master_only
    def after_train(self, runner: Runner) -> None:
        path = Path(runner.work_dir, "model.pth")
        if self._makes_new_model and path.exists():  # another run has finished here meanwhile
            _archive(runner, _results(path.parent))
        with averaged_weights(runner):
            self.before_save_checkpoint(runner, model := describe_model(runner))
            write_checkpoint(path, model)
        runner.logger.info(f"Saved {path}")

    def before_test(self, runner: Runner) -> None:
        for metric in runner.test_evaluator.metrics:
            if getattr(metric, "result_dir", "") is None:
                metric.result_dir = runner.work_dir

    @master_only
    def after_test_epoch(self, runner: Runner, metrics: dict[str, Any]) -> None:
        scores = {name: value for name, value in metrics.items() if "/" in name}  # not the loader's timings
        write_text(Path(runner.work_dir, "metrics.json"), json.dumps(scores, indent=2) + "\n")


def _results(folder: Path) -> list[Path]:
    return [folder / name for name in RESULTS if (folder / name).exists()]


def _archive(runner: Runner, paths: list[Path]) -> None:
    archive = Path(runner.work_dir, "earlier", runner.timestamp)
    while archive.exists():
        archive = archive.with_name(f"{archive.name}+")
    archive.mkdir(parents=True)
    for path in paths:
        path.rename(archive / path.name)
    runner.logger.info(f"Moved an earlier run's files to {archive}")


@HOOKS.register_module()
class DrawResultsHook(Hook):
    """With `draw`, saves each picture in `test_out_dir`, or with `show` shows it, or both.

    The arguments are those that MMDetection's tools set. `wait_time` is in seconds, and 0 waits for a key.
    Files are `FRAME.jpg`, or `SEQUENCE_FRAME.jpg` where the test set has several sequences.
    """

    def __init__(
        self, draw: bool = False, test_out_dir: str | None = None, show: bool = False, wait_time: float = 0
    ) -> None:
        if draw and show:
            require_display()
        self.draw, self.out_dir, self.wait_time = draw, test_out_dir, wait_time if show else None

    def before_test(self, runner: Runner) -> None:
        if not self.draw:
            return
        dataset, detector = runner.test_dataloader.dataset, detector_of(runner)
        self.several = len(_sequences(dataset)) > 1
        if hasattr(detector, "keep_attention"):
            detector.keep_attention = True

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Sequence[BEVDataSample] = ()
    ) -> None:
        if not self.draw:
            return
        metainfo, detector = runner.test_dataloader.dataset.metainfo, detector_of(runner)
        for sample in outputs:
            grid = detector.view_transformer.grid(sample.ground) if "pred_heatmap" in sample else None
            rules = metainfo["match_radius"], metainfo.get("area_only", False), metainfo.get("camera_source")
            picture = draw_result(sample, grid, *rules)
            if self.out_dir:
                name = picture_name(sample.sequence, sample.frame, self.several)
                write_image(Path(self.out_dir, name), picture)
            if self.wait_time is not None:
                show(picture, self.wait_time)


def _sequences(dataset: Any) -> set[str]:
    """From `data_list`, since `get_data_info` would copy each record, and may fit its camera."""
    return {record["sequence"] for each in unwrapped(dataset) for record in each.data_list}
