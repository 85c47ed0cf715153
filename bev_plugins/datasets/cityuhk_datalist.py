"""CityUHK-X-BEV's lists of images. They are pickles, read here so that they cannot run code."""

import io
import operator
import pickle
from pathlib import Path
from typing import Any

from ..errors import InputError


def read_datalist(path: Path, split: str) -> list[tuple[int, int]]:
    """The split's (scene number, image index) pairs, in ascending order."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Copy it in from the clone.") from None
    try:
        pairs = _PlainUnpickler(io.BytesIO(content)).load()[split]
        return sorted({(operator.index(scene), operator.index(index)) for scene, index in pairs})
    except Exception as error:  # a damaged pickle can raise anything
        cause = " ".join(str(error).split())[:80]
        raise InputError(f"{path} is not a datalist of plain numbers ({cause}). Copy it again.") from None


class _Inert:
    """Stands in for a NumPy dtype or array, and only keeps what it is given."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _integer(dtype: _Inert, data: bytes) -> int:
    kind = dtype.arguments[0][0]
    if kind not in "iu":
        raise pickle.UnpicklingError("it holds a NumPy scalar that is not an integer")
    return int.from_bytes(data, "big" if dtype.state[1] == ">" else "little", signed=kind == "i")


class _PlainUnpickler(pickle.Unpickler):
    """Imports nothing, not even from NumPy, whose constructors can be made to unpickle in turn."""

    def find_class(self, module: str, name: str) -> Any:
        match module.partition(".")[0], name:  # NumPy 2 renamed numpy.core
            case "numpy", "scalar":
                return _integer
            case "numpy", "dtype" | "ndarray" | "_reconstruct" | "_frombuffer":
                return _Inert
            case "_codecs", "encode":  # how protocol 2 writes bytes
                return lambda text, _: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")
