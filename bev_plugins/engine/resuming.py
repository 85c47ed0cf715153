"""What a training checkpoint holds beside the model, and whether a run can go on from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.runner import EpochBasedTrainLoop, Runner

from ..errors import InputError
from ..files import read_text
from .checkpoint import numbered_checkpoints

RESUMED_INFO = ("keep_ckpt_ids", "best_score", "best_ckpt")  # what CheckpointHook remembers


def saved_info(runner: Runner) -> dict[str, Any]:
    info = runner.message_hub.runtime_info
    return {key: info[key] for key in RESUMED_INFO if key in info}


def resumed_info(runner: Runner, checkpoint: Mapping[str, Any]) -> dict[str, Any]:
    """CheckpointHook will delete the `best_ckpt`, so that must be this folder's own."""
    info = checkpoint.get("runtime_info", {})
    own = {path.resolve() for path in Path(runner.work_dir).glob("best_*.pth")}
    foreign = Path(str(info.get("best_ckpt"))).resolve() not in own
    return {key: info[key] for key in RESUMED_INFO if key in info and not (foreign and key == "best_ckpt")}


def require_resumable(runner: Runner, checkpoint: Mapping[str, Any], source: object) -> None:
    if not {"optimizer", "param_schedulers"} <= checkpoint.keys():
        raise InputError(
            f"{source} has weights but no training state. Resume from an epoch_N.pth, "
            "or start anew from it with --cfg-options load_from=FILE resume=False."
        )
    meta, steps = checkpoint["meta"], len(runner.train_dataloader)
    if isinstance(runner.train_loop, EpochBasedTrainLoop) and meta["iter"] != meta["epoch"] * steps:
        raise InputError(
            f"{source} is at step {meta['iter']} after epoch {meta['epoch']}, but an epoch now has "
            f"{steps} steps. Resume with the same frames, batch size and number of processes."
        )
    for scheduler, state in zip(runner.param_schedulers or [], checkpoint["param_schedulers"], strict=True):
        if state.get("end", scheduler.end) != scheduler.end:
            raise InputError(
                f"{type(scheduler).__name__} would keep the length that it has in {source}. "
                "Resume with the same max_epochs, or start anew with load_from=FILE."
            )


def named_source(resume: bool | str | None, load_from: str | None) -> Path | None:
    """`resume` is a path, or as in MMEngine True: for `load_from`, if that is set."""
    name = load_from if resume is True else resume
    return Path(str(name)) if name else None


def resume_source(resume: bool | str | None, load_from: str | None, work_dir: str) -> Path | None:
    """The `named_source`, or else the work folder's latest checkpoint."""
    return named_source(resume, load_from) or (latest_checkpoint(Path(work_dir)) if resume else None)


def latest_checkpoint(work_dir: Path) -> Path | None:
    """Found by name, so that it survives a kill at any moment, and the folder being moved."""
    if numbered := numbered_checkpoints(work_dir, "epoch") or numbered_checkpoints(work_dir, "iter"):
        return numbered[max(numbered)]
    pointer = work_dir / "last_checkpoint"  # for a CheckpointHook with a folder of its own
    return Path(read_text(pointer).strip()) if pointer.is_file() else None
