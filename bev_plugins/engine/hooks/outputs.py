"""What a run leaves in its work folder."""

import json
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...files import write_text
from ...registry import HOOKS
from ..checkpoint import describe_model, write_checkpoint

RESULTS = ("model.pth", "metrics.json", "gt.txt", "test.txt", "results")
CHECKPOINTS = ("epoch_*.pth", "iter_*.pth", "best_*.pth", "last_checkpoint")


@HOOKS.register_module()
class OutputFilesHook(Hook):
    """Writes `model.pth` and `metrics.json`. What an earlier training left goes to `earlier/<time>/`."""

    priority = "LOWEST"

    @master_only
    def before_train(self, runner: Runner) -> None:
        if runner.epoch >= runner.max_epochs:
            return
        folder = Path(runner.work_dir)
        patterns = RESULTS if runner.epoch else RESULTS + CHECKPOINTS
        if earlier := [path for pattern in patterns for path in folder.glob(pattern)]:
            shelf = folder / "earlier" / runner.timestamp
            while shelf.exists():
                shelf = shelf.with_name(f"{shelf.name}+")
            shelf.mkdir(parents=True)
            for path in earlier:
                path.rename(shelf / path.name)
            runner.logger.info(f"Moved an earlier run's files to {shelf}")

    @master_only
    def after_train(self, runner: Runner) -> None:
        path = Path(runner.work_dir, "model.pth")
        write_checkpoint(path, describe_model(runner))
        runner.logger.info(f"Saved {path}")

    def before_test(self, runner: Runner) -> None:
        for metric in runner.test_evaluator.metrics:
            if getattr(metric, "result_dir", "") is None:
                metric.result_dir = runner.work_dir

    @master_only
    def after_test_epoch(self, runner: Runner, metrics: dict[str, Any]) -> None:
        scores = {name: value for name, value in metrics.items() if "/" in name}  # not the loader's timings
        write_text(Path(runner.work_dir, "metrics.json"), json.dumps(scores, indent=2) + "\n")
