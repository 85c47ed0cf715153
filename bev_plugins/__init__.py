"""People's positions on the ground from calibrated cameras. `bev_plugins.parts` registers the parts."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .inferencer import BEVInferencer

__all__ = ["BEVInferencer"]


def __getattr__(name: str) -> Any:
    """The inferencer loads on first use, so that importing the package stays quick."""
    if name != "BEVInferencer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .inferencer import BEVInferencer

    return BEVInferencer
