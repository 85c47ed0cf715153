"""What a run leaves in its work folder."""

import json
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...files import write_text
from ...registry import HOOKS
from ..checkpoint import numbered_checkpoints, write_checkpoint
from ..running_model import averaged_weights, describe_model

RESULTS = ("model.pth", "metrics.json", "gt.txt", "test.txt", "results")
CHECKPOINTS = ("epoch_*.pth", "iter_*.pth", "best_*.pth", "last_checkpoint")


@HOOKS.register_module()
class OutputFilesHook(Hook):
    """Writes `model.pth` and `metrics.json`. What an earlier training left goes to `earlier/<time>/`."""

    priority = "LOWEST"

    @master_only
    def before_train(self, runner: Runner) -> None:
        folder = Path(runner.work_dir)
        source = runner.cfg.get("resume")
        continues = runner.iter > 0 and (source is True or Path(source).parent.resolve() == folder.resolve())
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
            _shelve(runner, earlier)

    @master_only
    def after_train(self, runner: Runner) -> None:
        path = Path(runner.work_dir, "model.pth")
        if self._makes_new_model and path.exists():  # another run has finished here meanwhile
            _shelve(runner, _results(path.parent))
        with averaged_weights(runner):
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


def _results(folder: Path) -> list[Path]:
    return [folder / name for name in RESULTS if (folder / name).exists()]


def _shelve(runner: Runner, paths: list[Path]) -> None:
    shelf = Path(runner.work_dir, "earlier", runner.timestamp)
    while shelf.exists():
        shelf = shelf.with_name(f"{shelf.name}+")
    shelf.mkdir(parents=True)
    for path in paths:
        path.rename(shelf / path.name)
    runner.logger.info(f"Moved an earlier run's files to {shelf}")
