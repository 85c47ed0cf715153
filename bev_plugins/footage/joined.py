"""Video files that can only be decoded as one, since a recorder split them between keyframes."""

import io
import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import av
from av.container import InputContainer
from av.format import Flags

from ..errors import InputError
from .addresses import ANY_METADATA, FILE_OPTIONS, open_container

SEPARATOR = "\0"  # no file's name has it
STREAMS = Flags.ts_discont | Flags.no_timestamps
ENTRY = b"file 'file:%s'\nduration %f\noption advanced_editlist 0\n"  # an edit list would hide pictures


@dataclass(frozen=True)
class Joined:
    paths: tuple[Path, ...]

    def __str__(self) -> str:
        return f"{self.paths[0]} to {self.paths[-1].name}"

    @property
    def text(self) -> str:
        """What `parse` reads."""
        first, *rest = self.paths
        return SEPARATOR.join([str(first), *(os.path.relpath(path, first.parent) for path in rest)])

    @classmethod
    def parse(cls, text: str) -> Self | Path:
        first, *rest = map(Path, text.split(SEPARATOR))
        return cls((first, *(first.parent / path for path in rest))) if rest else first

    def open(self, lengths: Iterable[float]) -> InputContainer:
        """Streams such as TS may be split at any byte. Other containers are joined packet by packet.

        Args:
            lengths: Seconds from each container's stated start to the next one's, in the joined video.
        """
        with open_container(self.paths[0]) as first:
            name, is_stream = first.format.name, first.format.flags & STREAMS.value
        try:
            if is_stream:
                return av.open(_Bytes(self.paths), "r", name, container_options=FILE_OPTIONS, **ANY_METADATA)
            script = b"".join(
                ENTRY % (os.fsencode(path.absolute()).replace(b"'", b"'\\''"), length)
                for path, length in zip(self.paths, lengths, strict=True)
            )
            options = FILE_OPTIONS | {"safe": "0"}
            return av.open(io.BytesIO(script), "r", "concat", container_options=options, **ANY_METADATA)
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"Cannot join {self}: {error.strerror}. Check that they are whole.") from None


def can_join(first: Path, second: Path) -> bool:
    """Whether they are of one kind, and have no line break that would end an `ENTRY`."""
    return first.suffix == second.suffix and not {"\n", "\r"} & {*f"{first.absolute()}{second.absolute()}"}


class _Bytes(io.RawIOBase):
    """The files one after another. None stays open, as there may be thousands."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths, self._position = paths, 0
        self._starts = [0, *accumulate(path.stat().st_size for path in paths)]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (0, self._position, self._starts[-1])[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        index = min(bisect_right(self._starts, self._position), len(self._paths)) - 1
        with self._paths[index].open("rb", buffering=0) as file:
            file.seek(self._position - self._starts[index])
            count = file.readinto(buffer)
        self._position += count
        return count
