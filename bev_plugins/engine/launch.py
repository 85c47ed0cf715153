"""Running a loaded config."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmengine.runner import Runner

from ..errors import InputError
from ..files import needing_room
from ..models.precision import has_bfloat16
from ..registry import RUNNERS
from ..upstream import quiet_tensorboard
from .checkpoint import read_checkpoint, with_kept_options
from .resuming import latest_checkpoint, resume_source


def enable_amp(cfg: Config) -> None:
    """bfloat16 where the hardware has it, float16 with loss scaling on other GPUs, float32 on other CPUs."""
    if cfg.model.get("precision") == "float32":
        cfg.model.precision = "auto"
    if torch.cuda.is_available() and not has_bfloat16("cuda"):
        cfg.optim_wrapper.update(type="AmpOptimWrapper", loss_scale="dynamic")


def add_test_outputs(
    cfg: Config, out: str | None, show_dir: str | None, wait_time: float | None, video: str | None
) -> None:
    """A file of positions, a folder of pictures, a window for so many seconds, and a folder of videos."""
    if out:
        if Path(out).suffix.lower() not in (".json", ".pkl", ".pickle"):
            raise InputError(f"--out is {out}. Make it a .json or .pkl file.")
        metrics = cfg.test_evaluator if isinstance(cfg.test_evaluator, list) else [cfg.test_evaluator]
        cfg.test_evaluator = [*metrics, {"type": "DumpPositions", "path": out}]
    if show_dir or wait_time is not None:
        window = {} if wait_time is None else {"show": True, "wait_time": wait_time}
        hook = {"type": "DrawResultsHook", "draw": True, "test_out_dir": show_dir, **window}
        cfg.default_hooks.visualization = hook
    if video:
        if Path(video).is_file():
            raise InputError(f"--video is {video}, which is a file. Make it a folder.")
        cfg.default_hooks.videos = {"type": "DrawVideosHook", "out_dir": video}


def resume_latest(cfg: Config) -> None:
    """From the work folder's latest checkpoint. With none yet, the run starts from `load_from` as usual."""
    if latest_checkpoint(Path(cfg.work_dir)):
        cfg.load_from = None
    cfg.resume = not cfg.get("load_from")


def train(cfg: Config) -> Runner:
    if cfg.optim_wrapper.get("type") == "AmpOptimWrapper" and not torch.cuda.is_available():
        raise InputError(
            "AmpOptimWrapper needs a GPU. Use OptimWrapper: bfloat16 is on wherever a CPU has it."
        )
    with _runner(cfg, resume_source(cfg.get("resume"), cfg.get("load_from"), cfg.work_dir)) as runner:
        runner.train()
    return runner


def test(cfg: Config, checkpoint: str | Path) -> dict[str, Any]:
    cfg = deepcopy(cfg)
    cfg.load_from, cfg.resume = str(checkpoint), False
    with _runner(cfg, Path(checkpoint)) as runner:
        return runner.test()


@contextmanager
def _runner(cfg: Config, source: Path | None) -> Iterator[Runner]:
    """For the checkpoint `source`, if there is one. A full disk is one error here."""
    with needing_room(Path(cfg.work_dir)), quiet_tensorboard():
        runner = _runner_for(cfg, read_checkpoint(source)) if source else RUNNERS.build(cfg)
        with closing(runner.visualizer):
            yield runner


def _runner_for(cfg: Config, checkpoint: dict[str, Any]) -> Runner:
    runner = RUNNERS.build(with_kept_options(cfg, checkpoint))
    runner.checkpoint = checkpoint
    return runner
