"""A table that is written as it goes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


@contextmanager
def growing_file(path: Path, header: str) -> Iterator[Callable[[str], None]]:
    """Creates a new file, and yields a function that appends text at once: all of it, or none."""
    with path.open("xb", buffering=0) as file:

        def append(text: str) -> None:
            whole, rest = file.tell(), text.encode()
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError as error:
                file.truncate(file.seek(whole))
                raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None

        append(header)
        yield append
