"""A YAML file as plain text, lists and mappings, with the place of each.

Nothing is constructed, so no tag runs code, and `01` or `no` stay as typed.
"""

from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from ..limits import LONGEST_SCENE_FILE
from .validation import Keys, Mistake, text

LONGEST_EXPANSION = 4 * LONGEST_SCENE_FILE  # characters, with every alias written out
DEEPEST = 16  # levels of nesting


class Alias(yaml.Node):
    """Its `value` is the node that it stands for."""


class _Loader(yaml.BaseLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        """Keeps an alias's own place in the text."""
        event: Any = self.peek_event()
        node = super().compose_node(parent, index)
        is_alias = isinstance(event, yaml.AliasEvent)
        return Alias("", node, event.start_mark, event.end_mark) if is_alias else node


class YamlText:
    """`text` is what the file at `path` holds, `root` its nodes, and `data` its values."""

    def __init__(self, path: Path, content: str) -> None:
        self.path, self.text = path, content
        self._lines: dict[Keys, int] = {}
        self._room = LONGEST_EXPANSION
        self.root = self._compose()
        self.data = self._read(self.root, ())

    def refusal(self, message: str, keys: Keys = ()) -> InputError:
        """Names the line of the value at `keys`, or of the nearest one around it."""
        keys = tuple(key.casefold() if isinstance(key, str) else key for key in keys)
        while keys not in self._lines:
            keys = keys[:-1]
        return InputError(f"{self.path}, line {self._lines[keys] + 1}: {message}")

    def _compose(self) -> yaml.Node:
        try:
            if root := yaml.compose(self.text.replace("\N{NO-BREAK SPACE}", " "), _Loader):
                return root
            raise InputError(f"{self.path} is empty. A scene file has 'ground' and 'cameras'.")
        except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
            line = getattr(getattr(error, "problem_mark", None), "line", None)
        # Raised out here, as the parser's own error quotes the line.
        raise InputError(
            f"{self.path}{'' if line is None else f', line {line + 1},'} is not valid YAML. Indent with "
            "spaces, close each bracket, and put addresses and Windows paths in single quotes."
        )

    def _read(self, node: Any, keys: Keys) -> Any:
        self._lines[keys] = node.start_mark.line
        node = node.value if isinstance(node, Alias) else node
        self._room -= 1 + len(node.value)
        if self._room < 0 or len(keys) > DEEPEST:
            raise self.refusal("this repeats or nests too much. Write it plainly, without aliases.", keys)
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._read(each, (*keys, index)) for index, each in enumerate(node.value)]
        values = {}
        for key, value in node.value:
            typed = self._read(key, at_key := (*keys, -1))
            try:
                if node.flow_style and value.end_mark.index == key.end_mark.index:
                    raise Mistake(
                        "a comma has cut a value in two, or a colon has no space after it. Write numbers "
                        "like 1.5, and put addresses and other text with commas in single quotes."
                    )
                name = text(typed, "A key")
                if (*keys, name.casefold()) in self._lines:
                    raise Mistake(f"'{name}' is there twice. Remove one.")
            except Mistake as mistake:
                raise self.refusal(str(mistake), at_key) from None
            values[name] = self._read(value, (*keys, name.casefold()))
        return values
