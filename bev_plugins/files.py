"""Reading and writing files, so that a failure names the file and leaves nothing half written."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from .errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SYNC_PERIOD = 2.0  # seconds of a growing file that a power cut can cost


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@contextmanager
def needing_room(path: Path) -> Iterator[None]:
    """Names `path` if the block fills the disk. The system's own error names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Make room, or choose another place."
        ) from None


@contextmanager
def replacing(path: Path, durably: bool = False) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` only once the block has succeeded.

    `durably` waits for the disk, so that even a power cut leaves the old file or the new one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with needing_room(path):
            yield draft
            if durably:
                sync(draft)
            draft.replace(path)
            if durably:
                sync(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str, durably: bool = False) -> None:
    with replacing(path, durably) as draft:
        draft.write_text(text, encoding="utf-8")


def check_out_file(out: Path, suffix: str, overwrite: bool) -> None:
    """Refuses an `--out` of another kind, or one that would replace a file without `--overwrite`."""
    if out.suffix.lower() != suffix or out.is_dir():
        raise InputError(f"--out is {out}. Make it a file whose name ends in {suffix}.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Choose another --out, or add --overwrite.")


class GrowingFile:
    """Call it to append at once: all that is given, or none. `size` is its length in bytes."""

    def __init__(self, path: Path, file: FileIO) -> None:
        self.path, self._file, self.size = path, file, file.seek(0, os.SEEK_END)
        self._synced = time.monotonic()

    def __call__(self, content: str | bytes) -> None:
        rest = content.encode() if isinstance(content, str) else content
        size = self.size + len(rest)
        try:
            with needing_room(self.path):
                while rest:
                    rest = rest[self._file.write(rest) :]
        finally:
            if rest:
                self._file.truncate(self._file.seek(self.size))
        self.size = size
        if content and time.monotonic() - self._synced > SYNC_PERIOD:
            self.sync()

    def sync(self) -> None:
        """Returns once what it holds would outlast a power cut."""
        with needing_room(self.path):
            os.fsync(self._file)
        self._synced = time.monotonic()


@contextmanager
def growing_file(path: Path, header: str | bytes, keep: int | None = None) -> Iterator[GrowingFile]:
    """Creates a new file, or goes on after the first `keep` bytes of one that may exist."""
    with FileIO(path, "x" if keep is None else "a") as file:
        file.truncate(keep or 0)
        growing = GrowingFile(path, file)
        growing("" if keep else header)
        yield growing


def size_of(path: Path) -> int:
    """In bytes; 0 if there is no such file."""
    return path.stat().st_size if path.exists() else 0


def sync(path: Path) -> None:
    """Makes a file's content, or a folder's names, outlast a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
