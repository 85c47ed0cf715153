"""MMEngine's runner, with safe checkpoints and with several processes on CPUs too."""

import itertools
import os
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, TextIO

import torch
from mmengine import Config
from mmengine.dist import master_only
from mmengine.logging import MMLogger
from mmengine.model import MMDistributedDataParallel
from mmengine.registry import MODEL_WRAPPERS
from mmengine.runner import Runner
from torch import nn

from ..errors import InputError
from ..files import NO_ROOM
from ..models.precision import default_device, device_name
from ..models.weights import load_strictly, load_what_fits
from ..registry import RUNNERS
from .checkpoint import check_same_model, read_checkpoint, write_checkpoint
from .processes import join_process_group
from .resuming import require_resumable, resume_source, resumed_info, saved_info
from .running_model import describe_model, detector_of
from .scene_sizes import fit_to_scene, open_keys
from .validation import add_validation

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
    checkpoint: dict[str, Any] | None = None  # the one to load, from a caller that has already read it

    build_model = _naming("model", Runner.build_model)
    build_optim_wrapper = _naming("optim_wrapper", Runner.build_optim_wrapper)
    build_param_scheduler = _naming("param_scheduler", Runner.build_param_scheduler)
    build_train_loop = _naming("train_cfg or train_dataloader", Runner.build_train_loop)
    build_val_loop = _naming("val_dataloader or val_evaluator", _on_one_dataset(Runner.build_val_loop))
    build_test_loop = _naming("test_dataloader or test_evaluator", _on_one_dataset(Runner.build_test_loop))
    register_hooks = _naming("the hooks", Runner.register_hooks)

    @classmethod
    def from_cfg(cls, cfg: Config | dict[str, Any]) -> Runner:
        """Also for a config that `load_config` has not seen, as from MMDetection's tools."""
        cfg = deepcopy(cfg) if isinstance(cfg, Config) else Config(deepcopy(cfg))
        add_validation(cfg)
        fit_to_scene(cfg, open_keys(cfg))
        return super().from_cfg(cfg)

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
        """For several processes on CPUs, MMEngine would ask for a GPU's id."""
        if default_device() == "cuda" or not self.distributed:
            return super().wrap_model(model_wrapper_cfg, model)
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
            self.resume(str(source))
        elif self._resume:
            self.logger.info(f"{self.work_dir} has no checkpoint to resume from, so training starts anew.")
        elif self._load_from:
            (self._warm_start if self._is_training else self.load_checkpoint)(self._load_from)

    def load_checkpoint(self, filename: str) -> dict[str, Any]:
        checkpoint, self.checkpoint = self.checkpoint or read_checkpoint(Path(filename)), None
        check_same_model(filename, checkpoint, self.cfg)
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
        require_resumable(self, checkpoint, filename)
        meta = checkpoint["meta"]
        self.train_loop._epoch, self.train_loop._iter = meta["epoch"], meta["iter"]
        self._seed = self.train_dataloader.sampler.seed = meta["seed"]
        self.optim_wrapper.load_state_dict(checkpoint["optimizer"])
        for scheduler, state in zip(self.param_schedulers or [], checkpoint["param_schedulers"], strict=True):
            scheduler.load_state_dict(state)
        self.message_hub.update_info_dict(resumed_info(self, checkpoint))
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
        checkpoint = describe_model(self) | {
            "meta": {"epoch": self.epoch, "iter": self.iter, "seed": self.seed, **(meta or {})},
            "runtime_info": saved_info(self),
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


def compile_parts(detector: nn.Module, options: Any) -> None:
    """`options` is a config's `compile`: false, True, or the arguments of `torch.compile`."""
    for name, part in detector.named_children():
        if options and name in COMPILED_PARTS:
            part.compile(**({} if options is True else options))
