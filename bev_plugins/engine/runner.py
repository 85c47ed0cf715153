"""MMEngine's runner, with safe checkpoints and with several processes on CPUs too."""

import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import torch
from mmengine.dist import master_only
from mmengine.logging import MMLogger
from mmengine.model import MMDistributedDataParallel, revert_sync_batchnorm
from mmengine.registry import MODEL_WRAPPERS
from mmengine.runner import EpochBasedTrainLoop, Runner
from torch import nn

from ..errors import InputError
from ..files import NO_ROOM, read_text
from ..models.precision import default_device, device_name
from ..models.weights import load_strictly, load_what_fits
from ..registry import RUNNERS
from .checkpoint import check_same_model, numbered_checkpoints, read_checkpoint, write_checkpoint
from .processes import join_process_group
from .running_model import describe_model, detector_of

RESUMED_INFO = ("keep_ckpt_ids", "best_score", "best_ckpt")  # what CheckpointHook remembers
COMPILED_PARTS = ("backbone", "neck", "attention", "encoder", "pose_net")
NOISE = ("Distributed training is not used", '"FileClient" will be', '"HardDiskBackend" is', "Exp name:")

_runs_in_this_process = itertools.count()


class _LogStream:
    """Drops the lines that a full disk cannot take. `logging` would print a traceback for each."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.close = stream, stream.close

    def write(self, text: str) -> None:
        try:
            self.stream.write(text)
            self.stream.flush()
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise

    def flush(self) -> None:
        """Each write has done so."""


def _naming(section: str, build: Callable[..., Any]) -> Callable[..., Any]:
    """A constructor that rejects its arguments is bad input, however it says so."""

    def checked(*args: Any, **kwargs: Any) -> Any:
        try:
            return build(*args, **kwargs)
        except (ArithmeticError, AssertionError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"Cannot build {section} ({error!r}). Check its options.") from error

    return checked


def _on_one_dataset(build_loop: Callable[..., Any]) -> Callable[..., Any]:
    """The metrics follow one dataset's rules. A ConcatDataset lists its datasets' where they differ."""

    def checked(runner: Runner, options: Any) -> Any:
        loop = build_loop(runner, options)
        if isinstance(getattr(loop.dataloader.dataset, "metainfo", None), list):
            raise InputError(
                "Datasets with different cameras or rules have no joint score. Score each on its own."
            )
        return loop

    return checked


@RUNNERS.register_module()
class BEVRunner(Runner):
    _resume: bool | str
    _has_loaded: bool
    _is_training = False

    build_model = _naming("model", Runner.build_model)
    build_optim_wrapper = _naming("optim_wrapper", Runner.build_optim_wrapper)
    build_param_scheduler = _naming("param_scheduler", Runner.build_param_scheduler)
    build_train_loop = _naming("train_cfg or train_dataloader", Runner.build_train_loop)
    build_val_loop = _naming("val_dataloader or val_evaluator", _on_one_dataset(Runner.build_val_loop))
    build_test_loop = _naming("test_dataloader or test_evaluator", _on_one_dataset(Runner.build_test_loop))
    register_hooks = _naming("the hooks", Runner.register_hooks)

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        join_process_group(self.launcher, env_cfg.get("dist_cfg", {}))
        super().setup_env(env_cfg)
        # Loggers are global and named by the second, so a quick second run would write into the first's.
        if earlier_runs := next(_runs_in_this_process):
            self._timestamp = f"{self.timestamp}_{earlier_runs}"

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(*args, **kwargs)
        logger.addFilter(lambda record: not str(record.msg).startswith(NOISE))
        for handler in logger.handlers:
            handler.setStream(_LogStream(handler.stream))
        return logger

    def build_visualizer(self, visualizer: Any = None) -> Any:
        if isinstance(visualizer, dict):
            visualizer = {"name": self.experiment_name, **visualizer}
        return super().build_visualizer(visualizer)

    def wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        """With no CUDA the model stays on the CPU. MMEngine would move it to MPS, or ask for a GPU's id."""
        if default_device() == "cuda":
            return super().wrap_model(model_wrapper_cfg, model)
        if not self.distributed:
            return revert_sync_batchnorm(model)
        wrapper = model_wrapper_cfg or {
            "broadcast_buffers": False,
            "find_unused_parameters": self.cfg.get("find_unused_parameters", False),
        }
        return MODEL_WRAPPERS.build({"type": MMDistributedDataParallel, **wrapper, "module": model})

    @staticmethod
    def build_dataloader(dataloader: Any, seed: int | None = None, diff_rank_seed: bool = False) -> Any:
        """`num_workers` is a ceiling: on a CPU the model needs the cores more than the loader does."""
        if isinstance(dataloader, dict):
            cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            on_gpu = torch.cuda.is_available()
            workers = min(dataloader.get("num_workers", 0), cores if on_gpu else cores // 4)
            persistent = workers > 0 and dataloader.get("persistent_workers", True)
            dataloader = {
                "pin_memory": on_gpu,
                **dataloader,
                "num_workers": workers,
                "persistent_workers": persistent,
                "prefetch_factor": dataloader.get("prefetch_factor") if workers else None,
            }
        return Runner.build_dataloader(dataloader, seed, diff_rank_seed)

    def train(self) -> nn.Module:
        self._is_training = True
        try:
            return super().train()
        finally:
            self._is_training = False

    def load_or_resume(self) -> None:
        if self._has_loaded:
            return
        if source := resume_source(self._resume, self._load_from, self.work_dir):
            if self._load_from:
                self.cfg.resume = str(source)
            self.resume(str(source))
        elif self._resume:
            self.logger.info(f"{self.work_dir} has no checkpoint to resume from, so training starts anew.")
        elif self._load_from:
            (self._warm_start if self._is_training else self.load_checkpoint)(self._load_from)

    def load_checkpoint(self, filename: str) -> dict[str, Any]:
        checkpoint = read_checkpoint(Path(filename))
        check_same_model(Path(filename), checkpoint, self.cfg)
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        load_strictly(detector_of(self), checkpoint["state_dict"], filename)
        self._has_loaded = True
        self.logger.info(f"Loaded {filename}")
        return checkpoint

    def _warm_start(self, filename: str) -> None:
        """Training may start from the weights of a model that has since been changed."""
        checkpoint = read_checkpoint(Path(filename))
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        skipped = load_what_fits(detector_of(self), checkpoint["state_dict"], filename)
        self._has_loaded = True
        self.logger.info(f"Loaded {filename}")
        if skipped:
            self.logger.warning("These weights were skipped, as\n  " + "\n  ".join(skipped))

    def resume(self, filename: str) -> None:
        checkpoint = self.load_checkpoint(filename)
        if not {"optimizer", "param_schedulers"} <= checkpoint.keys():
            raise InputError(
                f"{filename} has weights but no training state. Resume from an epoch_N.pth, "
                "or start anew from it with --cfg-options load_from=FILE resume=False."
            )
        meta, steps = checkpoint["meta"], len(self.train_dataloader)
        if isinstance(self.train_loop, EpochBasedTrainLoop) and meta["iter"] != meta["epoch"] * steps:
            raise InputError(
                f"{filename} is at step {meta['iter']} after epoch {meta['epoch']}, but an epoch now has "
                f"{steps} steps. Resume with the same frames, batch size and number of processes."
            )
        self.train_loop._epoch, self.train_loop._iter = meta["epoch"], meta["iter"]
        self._seed = self.train_dataloader.sampler.seed = meta["seed"]
        self.optim_wrapper.load_state_dict(checkpoint["optimizer"])
        for scheduler, state in zip(self.param_schedulers or [], checkpoint["param_schedulers"], strict=True):
            if state.get("end", scheduler.end) != scheduler.end:
                raise InputError(
                    f"{type(scheduler).__name__} would keep the length that it has in {filename}. "
                    "Resume with the same max_epochs, or start anew with load_from=FILE."
                )
            scheduler.load_state_dict(state)
        self.message_hub.update_info_dict(_resumed_info(checkpoint["runtime_info"], Path(self.work_dir)))
        self.logger.info(f"Resumed after epoch {self.epoch}")

    @master_only
    def save_checkpoint(
        self,
        out_dir: str,
        filename: str,
        file_client_args: None = None,
        save_optimizer: bool = True,
        save_param_scheduler: bool = True,
        meta: dict[str, Any] | None = None,
        **unused: Any,
    ) -> None:
        info = self.message_hub.runtime_info
        checkpoint = describe_model(self) | {
            "meta": {"epoch": self.epoch, "iter": self.iter, "seed": self.seed, **(meta or {})},
            "runtime_info": {key: info[key] for key in RESUMED_INFO if key in info},
        }
        if save_optimizer:
            checkpoint["optimizer"] = self.optim_wrapper.state_dict()
        if save_param_scheduler:
            checkpoint["param_schedulers"] = [
                scheduler.state_dict() for scheduler in self.param_schedulers or []
            ]
        self.call_hook("before_save_checkpoint", checkpoint=checkpoint)
        write_checkpoint(Path(out_dir, filename), checkpoint)

    def _maybe_compile(self, target: str) -> None:
        """Compiles the networks. MMEngine would compile the whole step, which fails in the optimiser."""
        compile_parts(detector_of(self), self.cfg.get("compile"))

    def _log_env(self, env_cfg: dict[str, Any]) -> None:
        """One line, not pages: the whole config is saved beside the log."""
        self.logger.info(
            f"torch {torch.__version__}, {self.world_size} x {device_name()}, "
            f"seed {self.seed}, in {self.work_dir}"
        )

    @master_only
    def dump_config(self) -> None:
        """Beside the log. In the work folder itself it could replace the user's own file."""
        self.cfg.dump(Path(self.log_dir, "config.py"))

    def get_hooks_info(self) -> str:
        return ", ".join(type(hook).__name__ for hook in self.hooks)


def _resumed_info(info: dict[str, Any], work_dir: Path) -> dict[str, Any]:
    """CheckpointHook will delete the `best_ckpt`, so that must be this folder's own."""
    own = {path.resolve() for path in work_dir.glob("best_*.pth")}
    foreign = Path(str(info.get("best_ckpt"))).resolve() not in own
    return {key: info[key] for key in RESUMED_INFO if key in info and not (foreign and key == "best_ckpt")}


def compile_parts(detector: nn.Module, options: Any) -> None:
    """`options` is a config's `compile`: false, True, or the arguments of `torch.compile`."""
    for name, part in detector.named_children():
        if options and name in COMPILED_PARTS:
            part.compile(**({} if options is True else options))


def resume_source(resume: bool | str | None, load_from: str | None, work_dir: str) -> Path | None:
    """`resume` is a path, or as in MMEngine True: for `load_from` or else the work folder's latest."""
    if resume is True:
        return Path(load_from) if load_from else latest_checkpoint(Path(work_dir))
    return Path(resume) if resume else None


def latest_checkpoint(work_dir: Path) -> Path | None:
    """Found by name, so that it survives a kill at any moment, and the folder being moved."""
    if numbered := numbered_checkpoints(work_dir, "epoch") or numbered_checkpoints(work_dir, "iter"):
        return numbered[max(numbered)]
    pointer = work_dir / "last_checkpoint"  # for a CheckpointHook with a folder of its own
    return Path(read_text(pointer).strip()) if pointer.is_file() else None
