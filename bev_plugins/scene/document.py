"""YAML as plain text, lists and mappings that know their line.

Nothing is constructed, so no tag runs code, and `01` or `no` stay as typed. A message never quotes text
that could be part of a stream's address.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml

from ..errors import InputError, did_you_mean
from ..files import read_text
from ..limits import LONGEST_SCENE_FILE
from ..tables import to_numbers

LIKE_AN_ADDRESS = re.compile(r"\w\w:[/\\]|:[^/\\\s]\S*@|\?\S*=")
QUOTE_IT = "Put a stream's address after 'source: ', in single quotes, as in 'rtsp://...'."


@dataclass(frozen=True, repr=False)
class Value:
    file: Path
    node: yaml.Node

    @classmethod
    def read(cls, file: Path) -> Self:
        if file.is_file() and file.stat().st_size > LONGEST_SCENE_FILE:
            raise InputError(f"{file} is too large to be a scene file. Give the YAML file that names it.")
        line = None
        try:
            if node := yaml.compose(read_text(file).replace("\N{NO-BREAK SPACE}", " "), yaml.BaseLoader):
                return cls(file, node)
            raise InputError(f"{file} is empty. A scene file has 'ground' and 'cameras'.")
        except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
            line = getattr(getattr(error, "problem_mark", None), "line", None)
        # Raised out here, as the parser's own error quotes the line.
        raise InputError(
            f"{file}{'' if line is None else f', line {line + 1},'} is not valid YAML. Indent with spaces, "
            "close each bracket, and put addresses and Windows paths in single quotes."
        )

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.node.start_mark.line + 1}"

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_blank(self) -> bool:
        return self.node.value in ("", "~", "null")

    def refusal(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    def secret(self, what: str) -> str:
        """The text, which may be an address."""
        if not isinstance(self.node, yaml.ScalarNode) or not self.node.value.strip():
            raise self.refusal(f"{what} needs one plain value.")
        if re.search(r"[\x00-\x1f\x7f-\xa0\u2028\u2029\ud800-\udfff]", text := self.node.value.strip()):
            raise self.refusal(f"{what} holds a control character. Put backslashes in single quotes.")
        return text

    def text(self, what: str) -> str:
        """The text, which is safe to show."""
        if LIKE_AN_ADDRESS.search(text := self.secret(what)):
            raise self.refusal(f"{what} looks like a misplaced or mistyped address. {QUOTE_IT}")
        return text

    def path(self, what: str) -> Path:
        return self.resolve(self.text(what))

    def resolve(self, text: str) -> Path:
        """An absolute path; a relative one starts at the file's folder."""
        text = text.replace("\\", "/")
        return self.file.absolute().parent / (Path.home() / text[2:] if text.startswith("~/") else text)

    def number(self, what: str) -> float:
        return to_numbers(self.place, [self.text(what).replace("\N{MINUS SIGN}", "-")])[0]

    def pair(self, what: str) -> tuple[float, float]:
        if not self.is_list or len(self.node.value) != 2:
            raise self.refusal(f"{what} must be two numbers with decimal points, as in [-0.5, 7.0].")
        first, second = (item.number(what) for item in self.items(what))
        return first, second

    def items(self, what: str) -> list["Value"]:
        if not self.is_list:
            raise self.refusal(f"{what} must be a list: in [brackets], or lines that start with '- '.")
        return [Value(self.file, node) for node in self.node.value]

    def named(self, what: str) -> dict[str, "Value"]:
        """A mapping's values. Keys that differ only in letter case are duplicates."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.refusal(f"{what} must be made of 'key: value', with a space after each colon.")
        values: dict[str, Value] = {}
        seen = set()
        for key, value in ((Value(self.file, k), Value(self.file, v)) for k, v in self.node.value):
            if self.node.flow_style and value.node.end_mark.index == key.node.end_mark.index:
                raise key.refusal(
                    "a comma has cut a value in two, or a colon has no space after it. Write numbers "
                    "like 1.5, and put addresses and other text with commas in single quotes."
                )
            name = key.text("A key")
            if name.casefold() in seen:
                raise key.refusal(f"'{name}' is there twice. Remove one.")
            seen.add(name.casefold())
            values[name] = value
        return values

    def fields(
        self, what: str, needed: Collection[str], optional: Collection[str] = ()
    ) -> dict[str, "Value"]:
        """A mapping's values by lower-case key, without those left blank."""
        known = [*needed, *optional]
        values = {key.lower(): value for key, value in self.named(what).items()}
        for key, value in values.items():
            if key not in known:
                hint = did_you_mean(key, known) or f" Its keys are {', '.join(known)}."
                # Beside an address, it may be a piece that a comma has cut off.
                shown = "such key" if any(map(_is_address, values.values())) else f"key '{key[:40]}'"
                raise value.refusal(f"{what} has no {shown}.{hint}")
        values = {key: value for key, value in values.items() if key == "name" or not value.is_blank}
        for key in needed:
            if key not in values:
                raise self.refusal(f"{what} needs '{key}'. Add it.")
        return values


def _is_address(value: Value) -> bool:
    return isinstance(value.node, yaml.ScalarNode) and bool(LIKE_AN_ADDRESS.search(value.node.value))
