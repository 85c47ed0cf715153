"""A detector's boxes, kept by camera and time, so that no command detects in the same picture twice."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from ...errors import InputError
from ...footage import Origin
from .detectors import Detector

CACHE_VARIABLE = "BEV_PLUGINS_CACHE"
GOOD_ENOUGH = 0.75  # stored boxes serve if their picture was this share of the width wanted now
TABLE = """CREATE TABLE IF NOT EXISTS boxes (
    detector, recording, time, pixels, width, boxes, PRIMARY KEY (detector, recording, time, pixels)
) WITHOUT ROWID"""


class BoxStore:
    """One SQLite file for all of a user's recordings, wherever they are and whichever scenes name them.

    A row also holds a digest of the picture, so boxes never serve for other pixels.
    """

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.path = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("bev_plugins"), "boxes.sqlite")

    def boxes(self, image: np.ndarray, size: tuple[int, int], origin: Origin | None) -> np.ndarray:
        """(N, 5) left, top, right, bottom in the image's pixels, and score, as seen at `size` (H, W).

        Those of a picture with no `origin`, such as a live one, are not stored.
        """
        if origin and self.detector.fingerprint:
            fractions = self._stored(image, size, origin)
        else:
            fractions = self.detector.detect(image, size)
        height, width = image.shape[:2]
        return fractions.round(5) * (width, height, width, height, 1) - (0.5, 0.5, 0.5, 0.5, 0)

    def _stored(self, image: np.ndarray, size: tuple[int, int], origin: Origin) -> np.ndarray:
        pixels = hashlib.sha256(np.ascontiguousarray(image).data).digest()[:16]
        key = self.detector.fingerprint, origin.recording, round(origin.time, 3), pixels
        with self._opened() as database:
            query = "SELECT width, boxes FROM boxes WHERE (detector, recording, time, pixels) = (?, ?, ?, ?)"
            row = database.execute(query, key).fetchone()
        if row and (row[0] >= GOOD_ENOUGH * size[1] or not self.detector.scales):
            return np.frombuffer(row[1], "<f8").reshape(-1, 5)
        fractions = self.detector.detect(image, size).astype("<f8")
        with self._opened() as database:
            database.execute(
                "REPLACE INTO boxes VALUES (?, ?, ?, ?, ?, ?)", (*key, size[1], fractions.tobytes())
            )
        return fractions

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                database.execute(TABLE)
                yield database
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"Cannot keep boxes in {self.path}: {getattr(error, 'strerror', error)}. Delete it, make "
                f"room, or set {CACHE_VARIABLE} to another folder."
            ) from None
