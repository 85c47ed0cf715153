"""The named values of calibration files, whether XML, YAML or JSON, in OpenCV's dialects too."""

import base64
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from ...errors import InputError
from ...files import read_text

LARGEST_FILE = 1_000_000  # bytes
BASE64_HEADER_BYTES = 24
BASE64_TYPES = {"MWQg": "<f8", "MWYg": "<f4"}  # the header starts "1d " or "1f "


@dataclass(frozen=True)
class Entry:
    """A key as its file spells it, and all the words under it, row after row."""

    path: Path
    key: str
    words: tuple[str, ...]
    depth: int  # 1 at the top of the file

    @property
    def name(self) -> str:
        """The key, whatever its letter case and punctuation."""
        return plain(self.key)

    def numbers(self, *counts: int) -> np.ndarray:
        """Its finite numbers, of which there must be one of `counts`."""
        try:
            if self.words and (dtype := BASE64_TYPES.get(self.words[0][:4])):
                numbers = np.frombuffer(base64.b64decode("".join(self.words))[BASE64_HEADER_BYTES:], dtype)
            else:
                numbers = np.array(self.words, dtype=np.float64)
        except ValueError:
            numbers = np.array([np.nan])
        if len(numbers) not in counts or not (np.abs(numbers) < 1e15).all():
            raise self.fault(f"must hold {' or '.join(map(str, counts))} numbers like 1.5. Correct it")
        return numbers.astype(np.float64)

    def fault(self, what: str) -> InputError:
        return InputError(f"{self.path}: '{self.key[:40]}' {what}.")


def plain(word: str) -> str:
    return re.sub(r"[\W_]", "", word.lower())


def find(entries: Sequence[Entry], names: Collection[str]) -> Entry | None:
    """The entry with one of those plain names, the outermost in its file. Two that differ are refused."""
    named = sorted((entry for entry in entries if entry.name in names), key=lambda entry: entry.depth)
    outermost = {entry.path: entry.depth for entry in reversed(named)}
    found = [entry for entry in named if entry.depth == outermost[entry.path]]
    for other in found:
        if other.words != found[0].words:
            raise other.fault(
                f"differs from '{found[0].key}' in {found[0].path.name}. Keep one, and one camera in a file"
            )
    return found[0] if found else None


def read_entries(path: Path) -> list[Entry]:
    """Every key that holds numbers or words, however deep it lies. The content tells the format."""
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise InputError(
            f"{path} is over {LARGEST_FILE // 10**6} MB, so it is no calibration. Check the path."
        )
    text = read_text(path).strip()
    kind = {"<": "XML", "{": "JSON"}.get(text[:1], "YAML")
    words: dict[tuple[str, ...], list[str]] = {}
    room = LARGEST_FILE
    try:
        if kind == "XML":
            tree = _xml_tree(ElementTree.fromstring(text))
        elif kind == "JSON":
            tree = json.loads(text)
        else:  # BaseLoader builds only strings, lists and dicts, and passes over tags like !!opencv-matrix
            tree = yaml.load(re.sub(r"(?m)^%YAML.*|^---\s*\Z", "", text), yaml.BaseLoader)
        for keys, value in _leaves(tree):
            if (room := room - len(value) - 1) < 0:  # YAML's aliases can make a small file endless
                raise InputError(f"{path} has too many values for a calibration. Check the path.")
            # A comma between digits stays, to be refused: it may be a decimal mark.
            words.setdefault(keys, []).extend(re.sub(r"\$base64\$|[][;]|,\s", " ", value).split())
    except (ElementTree.ParseError, ValueError, yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is not whole {kind} ({cause}). Correct it, or copy it again.") from None
    return [Entry(path, keys[-1], tuple(value), len(keys)) for keys, value in words.items() if keys and value]


def _xml_tree(node: ElementTree.Element) -> list[Any]:
    """As the same file would be in JSON. Attributes count as children, and OpenCV's <_> is a list's item."""
    if (data := node.find("data")) is not None:
        return [data.text, *map(_xml_tree, data)]
    children = [_xml_tree(child) if child.tag == "_" else {child.tag: _xml_tree(child)} for child in node]
    return [node.text, node.attrib, *children]


def _leaves(tree: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """The keys that lead to each node, and its text. An OpenCV matrix is just its `data`."""
    if isinstance(tree, dict) and keys:
        tree = [value for key, value in tree.items() if plain(key) == "data"] or tree
    yield keys, "" if isinstance(tree, dict | list | None) else str(tree)
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from _leaves(value, (*keys, key))
    elif isinstance(tree, list):
        for value in tree:
            yield from _leaves(value, keys)
