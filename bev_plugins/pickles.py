"""Reading pickles of plain data and NumPy's numbers, so that they cannot run code."""

import io
import pickle
import re
from typing import Any

import numpy as np


def unpickle(content: bytes) -> Any:
    """Imports and calls nothing that the file names. Damaged content can raise any exception."""
    return _Unpickler(io.BytesIO(content)).load()


class _Dtype:
    """Holds a dtype of numbers. A real one could be given a state that makes NumPy unpickle in turn."""

    def __init__(self, code: str, *_: Any) -> None:
        if not re.fullmatch(r"[biuf]\d", code):
            raise pickle.UnpicklingError("it holds NumPy values that are not numbers")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: Any) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray):
    def __setstate__(self, state: Any) -> None:
        _, shape, kind, is_fortran, data = state
        super().__setstate__((1, shape, kind.dtype, is_fortran, data))


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        match module.partition(".")[0], name:  # NumPy 2 renamed numpy.core
            case "numpy", "dtype":
                return _Dtype
            case "numpy", "ndarray" | "_reconstruct":
                return lambda *_: _Array(0)
            case "numpy", "scalar":
                return lambda kind, data: np.frombuffer(data, kind.dtype).item()
            case "numpy", "_frombuffer":
                return lambda data, kind, shape, order: np.frombuffer(data, kind.dtype).reshape(
                    shape, order=order
                )
            case ("_codecs", "encode") | ("__builtin__", "bytes"):  # how protocol 2 writes bytes
                return lambda text="", _=None: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")
