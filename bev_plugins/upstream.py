"""Every change that we make to other packages at run time, each with the reason that forces it.

Import this before `mmdet.models`, which cannot otherwise run without compiled MMCV.
"""

import importlib.util
import pkgutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NoReturn

from mmcv.utils import ext_loader
from mmengine import Config
from mmengine.device import get_device
from mmengine.runner import runner

from .files import NO_ROOM


class _AbsentOps:
    """Stands in for `mmcv._ext`, which `mmcv.ops` loads on import although nothing here calls it."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("__"):
            raise AttributeError(name)

        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise RuntimeError(f"The op '{name}' needs compiled mmcv, but mmcv-lite is installed.")

        return refuse


# Python 3.14 removed it, and MMEngine and MMCV still call it.
vars(pkgutil)["find_loader"] = importlib.util.find_spec

if importlib.util.find_spec("mmcv._ext") is None:
    ext_loader.load_ext = lambda name, functions: _AbsentOps()

    # On CUDA, deformable attention would choose its compiled op over its PyTorch one.
    vars(importlib.import_module("mmcv.ops.multi_scale_deform_attn"))["IS_CUDA_AVAILABLE"] = False

# On Apple silicon, MMEngine's runner moves models and checkpoints to MPS, which has no float64.
runner.get_device = lambda: get_device().replace("mps", "cpu")


# MMEngine has no search path for a config's `_base_`, and calls this method by its class's name, so that a
# subclass cannot override it. Outside `config_search`, it does what it did.
_base_beside = Config._get_cfg_path
_search: ContextVar[Callable[[str], Path] | None] = ContextVar("config_search", default=None)


def _find_base(base: str, file: str) -> tuple[str, str | None]:
    found, scope = _base_beside(base, file)
    search = _search.get()
    # A user's file may have the name of the shipped one that it builds on.
    if search is None or scope or (Path(found).is_file() and not Path(found).samefile(file)):
        return found, scope
    return str(search(base)), None


Config._get_cfg_path = staticmethod(_find_base)


@contextmanager
def config_search(search: Callable[[str], Path]) -> Iterator[None]:
    """In this block and thread, `search` finds each `_base_` that is not beside the file that names it."""
    token = _search.set(search)
    try:
        yield
    finally:
        _search.reset(token)


@contextmanager
def quiet_tensorboard() -> Iterator[None]:
    """TensorBoard's thread, which we cannot reach, prints a full disk's error that it also hands to us."""
    report = threading.excepthook

    def unless_full(failure: threading.ExceptHookArgs) -> None:
        its_own = type(failure.thread).__module__.startswith("tensorboard.")
        if not (its_own and getattr(failure.exc_value, "errno", None) in NO_ROOM):
            report(failure)

    threading.excepthook = unless_full
    try:
        yield
    finally:
        threading.excepthook = report
