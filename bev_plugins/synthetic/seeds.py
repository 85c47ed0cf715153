"""Independent random streams, so that no draw depends on what was drawn before it."""

import zlib

import numpy as np


def stream(seed: int, purpose: str, *keys: int) -> np.random.Generator:
    """The generator for one purpose and, say, one person or frame. Any integer may be negative."""
    return np.random.default_rng([zlib.crc32(purpose.encode()), *(int(key) % 2**64 for key in (seed, *keys))])
