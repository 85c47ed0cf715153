"""What every part of a scene file shares: values as people type them, and short messages.

A message never quotes text that could be part of a stream's address.
"""

import os
import re
from collections.abc import Callable, Mapping
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo, model_validator

from ..errors import InputError, did_you_mean
from ..tables import to_numbers

LIKE_AN_ADDRESS = re.compile(r"\w\w:[/\\]|:[^/\\\s]\S*@|\?\S*=")
QUOTE_IT = "Put a stream's address after 'source: ', in single quotes, as in 'rtsp://...'."
LISTS = list, tuple, np.ndarray
Keys = tuple[str | int, ...]  # the way to a value, as in ("cameras", 0, "name")


class Mistake(ValueError):
    """`keys` lead from the value that is being validated to the part that is wrong."""

    def __init__(self, message: str, *keys: str | int) -> None:
        super().__init__(message)
        self.keys = keys


def first_mistake(error: ValidationError) -> tuple[str, Keys]:
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error", first["msg"])
    return str(cause), (*first["loc"], *getattr(cause, "keys", ()))


class Section(BaseModel):
    """Keys may have any letter case, and a blank value stands for the default.

    The validation context is the folder of the file that is being loaded. Without one, paths start at the
    working directory and a mistake is an `InputError`.
    """

    model_config = ConfigDict(hide_input_in_errors=True)
    title: ClassVar[str]

    @model_validator(mode="wrap")
    @classmethod
    def _validate(cls, value: Any, handler: Callable[[Any], Self], info: ValidationInfo) -> Self:
        try:
            section = handler(value if isinstance(value, cls) else cls._given(value))
            section._check()
            return section
        except (Mistake, ValidationError) as error:
            if info.context:
                raise
            message = first_mistake(error)[0] if isinstance(error, ValidationError) else str(error)
        raise InputError(message)  # out here, as pydantic's own error holds the input

    @classmethod
    def _given(cls, value: Any) -> dict[str, Any]:
        values = {key.lower(): each for key, each in named(value, cls.title).items()}
        known = cls.model_fields
        if unknown := next((key for key in values if key not in known), None):
            hint = did_you_mean(unknown, known) or f" Its keys are {', '.join(known)}."
            # Beside an address, it may be a piece that a comma has cut off.
            hidden = any(isinstance(each, str) and LIKE_AN_ADDRESS.search(each) for each in values.values())
            shown = "such key" if hidden else f"key '{unknown[:40]}'"
            raise Mistake(f"{cls.title} has no {shown}.{hint}", unknown)
        values = {key: each for key, each in values.items() if key == "name" or not is_blank(each)}
        for key, field in known.items():
            if field.is_required() and key not in values:
                raise Mistake(f"{cls.title} needs '{key}'. Add it.")
        return values

    def _check(self) -> None:
        """Raises a `Mistake` if valid values do not go together."""

    def __setattr__(self, name: str, value: Any) -> None:
        """Validates a copy first. Pydantic's own check would leave a refused value in place."""
        if not name.startswith("_"):
            value = getattr(self.model_validate({**dict(self), name: value}), name)
        super().__setattr__(name, value)


def parsed(parse: Callable[[Any, str], Any]) -> BeforeValidator:
    """A field's validator, from a function of its value and its key."""
    return BeforeValidator(lambda value, info: parse(value, info.field_name))


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value in ("", "~", "null"))


def secret(value: Any, what: str) -> str:
    """The text, which may be an address."""
    if not isinstance(value, str | Path | Real) or not (typed := str(value).strip()):
        raise Mistake(f"{what} needs one plain value.")
    if re.search(r"[\x00-\x1f\x7f-\xa0\u2028\u2029\ud800-\udfff]", typed):
        raise Mistake(f"{what} holds a control character. Put backslashes in single quotes.")
    return typed


def text(value: Any, what: str) -> str:
    """The text, which is safe to show."""
    if LIKE_AN_ADDRESS.search(typed := secret(value, what)):
        raise Mistake(f"{what} looks like a misplaced or mistyped address. {QUOTE_IT}")
    return typed


def number(value: Any, what: str) -> float:
    try:
        return to_numbers(what, [text(value, what).replace("\N{MINUS SIGN}", "-")])[0]
    except InputError as error:
        raise Mistake(str(error)) from None


def pair(value: Any, what: str) -> tuple[float, float]:
    if not isinstance(value, LISTS) or len(value) != 2:
        raise Mistake(f"{what} must be two numbers with decimal points, as in [-0.5, 7.0].")
    return number(value[0], what), number(value[1], what)


def items(value: Any, what: str) -> list[Any]:
    if not isinstance(value, LISTS):
        raise Mistake(f"{what} must be a list: in [brackets], or lines that start with '- '.")
    return list(value)


def one_or_more(value: Any) -> list[Any]:
    return list(value) if isinstance(value, LISTS) else [value]


def parse_each(parse: Callable[[Any, Any], Any], values: list[Any], argument: Any) -> tuple[Any, ...]:
    """Tells which of the values a mistake is in."""
    results: list[Any] = []
    for index, value in enumerate(values):
        try:
            results.append(parse(value, argument))
        except Mistake as mistake:
            raise Mistake(str(mistake), index) from None
    return tuple(results)


def named(value: Any, what: str) -> dict[str, Any]:
    """A mapping's values. Keys that differ only in letter case are duplicates."""
    if not isinstance(value, Mapping):
        raise Mistake(f"{what} must be made of 'key: value', with a space after each colon.")
    values: dict[str, tuple[str, Any]] = {}
    for key, each in value.items():
        if (name := text(key, "A key")).casefold() in values:
            raise Mistake(f"'{name}' is there twice. Remove one.")
        values[name.casefold()] = name, each
    return dict(values.values())


def resolve(typed: str, folder: Path | None) -> Path:
    """An absolute path; a relative one starts at the folder."""
    typed = typed.replace("\\", "/")
    return ((folder or Path()) / (Path.home() / typed[2:] if typed.startswith("~/") else typed)).absolute()


def path_and_folder(value: Any, folder: Path | None) -> tuple[Any, Path | None]:
    """Splits the existing folders off an absolute `Path`. They are no address, whatever their names."""
    if isinstance(value, Path) and value.is_absolute():
        folder = next(filter(os.path.isdir, value.parents), Path(value.anchor))
        return value.relative_to(folder), folder
    return value, folder


def file_path(value: Any, info: ValidationInfo) -> Path:
    value, folder = path_and_folder(value, info.context)
    return resolve(text(value, str(info.field_name)), folder)


Text = Annotated[str, parsed(text)]
Number = Annotated[float, parsed(number)]
FilePath = Annotated[Path, BeforeValidator(file_path)]
