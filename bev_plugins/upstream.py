"""What MMDetection needs in order to run without compiled MMCV. Import this before `mmdet.models`."""

import importlib.util
import pkgutil
from collections.abc import Callable
from typing import Any, NoReturn

from mmcv.utils import ext_loader


class _AbsentOps:
    """Stands in for `mmcv._ext`, which `mmcv.ops` loads on import although nothing here calls it."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("__"):
            raise AttributeError(name)

        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise RuntimeError(f"The op '{name}' needs compiled mmcv, but mmcv-lite is installed.")

        return refuse


# Python 3.14 removed it, and MMEngine and MMCV still call it.
if not hasattr(pkgutil, "find_loader"):
    vars(pkgutil)["find_loader"] = importlib.util.find_spec

if importlib.util.find_spec("mmcv._ext") is None:
    ext_loader.load_ext = lambda name, functions: _AbsentOps()

    # On CUDA, deformable attention would choose its compiled op over its PyTorch one.
    vars(importlib.import_module("mmcv.ops.multi_scale_deform_attn"))["IS_CUDA_AVAILABLE"] = False
