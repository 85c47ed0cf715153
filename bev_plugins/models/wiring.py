"""Building a part from the one that feeds it."""

from typing import Any

from ..registry import MODELS

Part = dict[str, Any]


def build_after(previous: Any, part: Part, **known: int) -> Any:
    """Builds `part` with the `out_channels` of the previous one as its `in_channels`."""
    return MODELS.build(part, default_args={"in_channels": previous.out_channels, **known})
