"""Reading and writing files, so that a failure names the file and leaves nothing half written."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` only once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with needing_room(path):
            yield draft
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


@contextmanager
def growing_file(path: Path, header: str) -> Iterator[Callable[[str], None]]:
    """Creates a new file, and yields a function that appends text at once: all of it, or none."""
    with path.open("xb", buffering=0) as file:

        def append(text: str) -> None:
            whole, rest = file.tell(), text.encode()
            try:
                with needing_room(path):
                    while rest:
                        rest = rest[file.write(rest) :]
            finally:
                if rest:
                    file.truncate(file.seek(whole))

        append(header)
        yield append
