"""Writes a scene's changes into its text, and leaves every other character as the user typed it.

A round trip through a YAML library would move or drop comments, and lay the whole file out anew.
"""

import math
import os
import re
from bisect import bisect_left
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml
from pydantic import SecretStr

from .validation import resolve
from .yaml_text import Alias, YamlText


def new_text(values: dict[str, Any], folder: Path) -> str:
    """The text of a file in `folder`, for values as `model_dump` gives them."""
    return "".join(f"{_section(key, value, folder)}\n" for key, value in values.items())


class Editor:
    """Edits a text for a file in `folder`. `old` is what a node means now, and `new` what it should mean."""

    def __init__(self, source: YamlText, folder: Path) -> None:
        self.text, self.root, self.folder = source.text, source.root, folder
        tokens: Any = yaml.scan(self.text.replace("\N{NO-BREAK SPACE}", " "), yaml.BaseLoader)
        self.dashes = [each.start_mark.index for each in tokens if each.id == "-"]
        self.unchanged: set[yaml.Node] = set()

    def edited(self, old: dict[str, Any], new: dict[str, Any]) -> str:
        return self._around(self.root, old, new, 0, len(self.text))

    def _around(self, node: Any, old: Any, new: Any, start: int, end: int) -> str:
        """The text from `start` to `end`, with the node in it edited."""
        first, last = node.start_mark.index, self._end(node)
        typed, edited = self.text[first:last], self._edit(node, old, new)
        if edited is None or edited == typed:
            self.unchanged.add(node)
            return self.text[start:end]
        return self.text[start:first] + ("" if typed else " ") + edited + self.text[last:end]

    def _edit(self, node: Any, old: Any, new: Any) -> str | None:
        """The node's text, or None to keep it."""
        if isinstance(node, Alias):
            kept = node.value in self.unchanged and self._edit(node.value, old, new) is None
            return None if kept else _flow(new, self.folder)
        if isinstance(node, yaml.ScalarNode):
            if isinstance(path := _single(new), Path) and old is not None:
                kept = os.path.realpath(resolve(node.value.strip(), self.folder)) == os.path.realpath(path)
            else:
                # Equal moments in different zones are written differently.
                kept = old == new and str(old) == str(new) if isinstance(new, datetime) else old == new
                kept = kept and not (isinstance(new, tuple) and isinstance(new[0], Path))
            return None if kept else _flow(new, self.folder, node.style)
        if node.value and isinstance(node, yaml.MappingNode) and isinstance(new, dict):
            return self._edit_mapping(node, old or {}, new)
        if node.value and isinstance(node, yaml.SequenceNode) and isinstance(new, tuple):
            return self._edit_list(node, old, new)
        return " " * 2 * _is_block(node) + _flow(new, self.folder)

    def _edit_mapping(self, node: Any, old: dict[str, Any], new: dict[str, Any]) -> str | None:
        entries: list[tuple[int | None, str]] = []
        added = dict(new)
        for index, (key, value) in enumerate(node.value):
            name = (key.value if isinstance(key, Alias) else key).value.strip()
            name = name if name in old else name.lower()
            start, end = self._span(node, index)
            if name in added:
                entries.append((index, self._around(value, old.get(name), added.pop(name), start, end)))
            elif name not in old:  # blank, or the default
                kept = not isinstance(value, Alias) or value.value in self.unchanged
                self.unchanged.add(value)
                entries += [(index, self.text[start:end])] * kept
        write = _section if node is self.root and _is_block(node) else _entry
        return self._join(node, entries + [(None, write(*each, self.folder)) for each in added.items()])

    def _edit_list(self, node: Any, old: tuple[Any, ...], new: tuple[Any, ...]) -> str | None:
        """An item keeps its text and comments if it moves, or if it changes."""
        places = defaultdict(list)
        for place, each in enumerate(old):
            places[_identity(each)].append(place)
        moved = [same.pop(0) if (same := places[_identity(each)]) else None for each in new]
        free = sorted(set(range(len(old))) - set(moved))
        entries: list[tuple[int | None, str]] = []
        for index, item in zip(moved, new, strict=True):
            if index is None:
                index = next((each for each in free if _source(old[each]) == _source(item)), None)
                if index is None:
                    entries.append((None, "- " * _is_block(node) + _flow(item, self.folder)))
                    continue
                free.remove(index)
            edited = self._around(node.value[index], old[index], item, *self._span(node, index))
            entries.append((index, edited))
        return self._join(node, entries)

    def _join(self, node: Any, entries: list[tuple[int | None, str]]) -> str | None:
        """A collection's text from its entries, each with the index that it had, if any."""
        spans = [self._span(node, index) for index in range(len(node.value))]
        if entries == [(index, self.text[start:end]) for index, (start, end) in enumerate(spans)]:
            return None
        first, is_block = spans[0][0], _is_block(node)
        usual = "\n" + " " * (first - self.text.rfind("\n", 0, first) - 1) if is_block else " "
        kept = {index for index, _ in entries}
        gaps: dict[int | None, str] = {None: usual}
        comments = ""  # those before removed entries, which may be about the entries that follow
        for index, (start, _) in enumerate(spans):
            gap = self.text[spans[index - 1][1] : start] if index else usual
            gap = gap if is_block else re.sub(r"\A((?:\s|#.*\n)*),", r"\1", gap)
            if index in kept:
                gaps[index], comments = comments + gap, ""
            elif "#" in gap:
                comments += gap.rstrip() if is_block else gap
        body = ("" if is_block else ",").join(
            gaps[index] + (entry.replace("\n", usual) if index is None else entry) for index, entry in entries
        )
        tail = self.text[spans[-1][1] : self._end(node)]
        return self.text[node.start_mark.index : first] + body.lstrip() + comments + tail

    def _span(self, node: Any, index: int) -> tuple[int, int]:
        """Where an entry starts and ends. In a block, that is with the comment on its last line."""
        entry = node.value[index]
        first, last = entry if isinstance(node, yaml.MappingNode) else (entry, entry)
        start, end = first.start_mark.index, self._end(last)
        if not _is_block(node):
            return start, end
        if first is last:
            start = self.dashes[bisect_left(self.dashes, start) - 1]
        return start, len(self.text) if (end := self.text.find("\n", end)) < 0 else end

    def _end(self, node: Any) -> int:
        if _is_block(node):
            return self._span(node, -1)[1]
        start = node.start_mark.index
        return start + len(self.text[start : node.end_mark.index].rstrip())


def _is_block(node: Any) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _identity(item: Any) -> Any:
    return item["name"] if isinstance(item, dict) else item


def _source(item: Any) -> Any:
    """Tells a renamed camera from a new one."""
    return item["source"] if isinstance(item, dict) else None


def _single(value: Any) -> Any:
    """A lone path is written without brackets."""
    return value[0] if isinstance(value, tuple) and len(value) == 1 and isinstance(value[0], Path) else value


def _section(key: str, value: Any, folder: Path) -> str:
    """A top-level key, with a line for each of its entries."""
    if isinstance(value, dict):
        return f"{key}:" + "".join(f"\n  {_entry(name, each, folder)}" for name, each in value.items())
    if isinstance(value, tuple):
        return f"{key}:" + "".join(f"\n  - {_flow(each, folder)}" for each in value)
    return _entry(key, value, folder)


def _entry(key: str, value: Any, folder: Path) -> str:
    return f"{_flow(key, folder)}: {_flow(value, folder)}"


def _flow(value: Any, folder: Path, style: str | None = None) -> str:
    """The value on one line. Text is quoted in `style`, or else where it has to be."""
    match _single(value):
        case dict():
            return "{" + ", ".join(_entry(key, each, folder) for key, each in value.items()) + "}"
        case tuple():
            return "[" + ", ".join(_flow(each, folder) for each in value) + "]"
        case datetime() if "/" in str(value.tzinfo) and not value.fold:  # a named zone
            return f"{value.replace(tzinfo=None)} {value.tzinfo}"
        case datetime():
            return str(value)
        case SecretStr():
            value = value.get_secret_value()
        case Path() as path:
            value = _relative(path, folder)
        case float() if value.is_integer():
            value = int(value)
    style = style if isinstance(value, str) and style in ("'", '"') else None
    line = yaml.safe_dump(
        [value], default_style=style, default_flow_style=True, allow_unicode=True, width=math.inf
    )
    return line.strip()[1:-1]


def _relative(path: Path, folder: Path) -> str:
    """From the folder, unless the two have only the root in common."""
    path, folder = Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(folder))
    if path.parts[:2] != folder.parts[:2]:
        return path.as_posix()
    typed = Path(os.path.relpath(path, folder)).as_posix()
    return f"./{typed}" if typed.startswith(("~", "null")) or typed.isdecimal() else typed
