"""Weights that PyTorch saved before 1.6, as MVDet's were. It now reads them only by running their code."""

import pickle
from collections import OrderedDict
from io import BufferedIOBase
from typing import Any

import torch

MAGIC = pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2)
DTYPES = {
    "HalfStorage": torch.float16,
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "LongStorage": torch.int64,
}


def read_legacy_weights(file: BufferedIOBase) -> Any:
    """From just after `MAGIC`. It calls nothing that the file names. Damage can raise any exception.

    Four pickles follow: a version, the machine, the content, and the keys of its storages. Then comes each
    storage's length in 8 bytes, and its numbers.
    """
    storages: dict[str, torch.Tensor] = {}
    _, _, content, keys = (_Unpickler(file, storages).load() for _ in range(4))
    for storage in map(storages.pop, keys):
        length = int.from_bytes(file.read(8), "little")
        if length != len(storage) or file.readinto(storage.numpy()) != storage.nbytes:
            raise pickle.UnpicklingError("it is cut short")
    if storages:
        raise pickle.UnpicklingError("a tensor has no numbers")
    return content


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BufferedIOBase, storages: dict[str, torch.Tensor]) -> None:
        super().__init__(file)
        self.storages = storages

    def persistent_load(self, identity: Any) -> torch.Tensor:
        _, dtype, key, _, length, _ = identity
        return self.storages.setdefault(key, torch.empty(length, dtype=dtype))

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return lambda: OrderedDict()
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda storage, start, size, stride, *_: torch.as_strided(storage, size, stride, start)
            case "torch", _ if name in DTYPES:
                return DTYPES[name]
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")
