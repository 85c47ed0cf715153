"""Folders that hold one file per frame."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError


def numbered_files(folder: Path, suffixes: Sequence[str]) -> dict[int, Path]:
    """The folder's files by the number in their name. Other files are passed over."""
    if not folder.is_dir():
        raise InputError(f"The folder {folder} is missing. Copy it in, or check --data-root.")
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.stem.isdecimal() and path.suffix.lower() in suffixes:
            if int(path.stem) in files:
                raise InputError(f"{files[int(path.stem)]} and {path.name} are the same frame. Remove one.")
            files[int(path.stem)] = path
    return files
