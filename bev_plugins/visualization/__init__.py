"""Pictures, as (H, W, 3) uint8 RGB arrays. Each name loads on first use, since some need torch."""

from importlib import import_module
from typing import Any

_MODULES = {
    "draw_inputs": "samples",
    "draw_result": "samples",
    "require_display": "canvas",
    "show": "canvas",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
