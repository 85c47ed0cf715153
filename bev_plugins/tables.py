"""Tables in text files, however a person or a spreadsheet saved them."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .errors import InputError
from .files import read_text

EITHER_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # 1,234: a decimal mark, or thousands
DECIMAL_COMMA = re.compile(r"[-+]?\d+,(\d{1,2}|\d{4,})")  # settles which, for its whole table


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each row's place, as in "gt.txt, line 7", and its fields in the order of `columns`.

    Fields are split by spaces, tabs, commas or semicolons. A title, `#` comments and blank rows are passed
    over. With a header, the columns may have any order, and others may stand among them. A table of
    numbers needs none.

    Args:
        columns: Each one's lower-case name, then its other spellings, as in "x gx gridx".
    """
    rows = list(_read_rows(path, [column.split() for column in columns]))
    if any(DECIMAL_COMMA.fullmatch(field) for _, fields in rows for field in fields):
        for _, fields in rows:
            fields[:] = (
                field.replace(",", ".") if EITHER_COMMA.fullmatch(field) else field for field in fields
            )
    return rows


def to_numbers(place: str, fields: Sequence[str]) -> list[float]:
    """The fields as finite numbers. `place` names their row."""
    numbers = [_number(field) for field in fields]
    for field, number in zip(fields, numbers, strict=True):
        if not math.isfinite(number):
            raise InputError(f"{place}: '{field[:40]}' is not a plain number. Write it like 1234.5.")
    return numbers


def _read_rows(path: Path, spellings: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    layout = " ".join(names[0] for names in spellings)
    order, width = list(range(len(spellings))), len(spellings)
    title, started = 0, False
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            fields = _split(re.sub(r"(^|\s)#.*", "", line))
        except csv.Error:
            raise InputError(f"{path}, line {number}, is not a row of a table. Check the file.") from None
        if not fields:
            continue
        if header := _find_columns(fields, spellings):
            order, width, started = header, len(fields), True
        elif not started and _is_prose(fields):
            title = title or number
        elif max(order) < len(fields) <= width:
            started = True
            yield f"{path}, line {number}", [fields[index] for index in order]
        else:
            raise InputError(
                f"{path}, line {number}, has {len(fields)} columns. Write '{layout}', or as many columns "
                "as a header that names those."
            )
    if title and not started:
        raise InputError(f"{path}, line {title}, is not '{layout}', nor is any other. Name those columns.")


def _split(line: str) -> list[str]:
    """A row's fields, without empty ones at its end."""
    separator = _separator(re.sub(r'"[^"]*"', "_", line).strip())
    rows = csv.reader(
        [line.strip() if separator == " " else line], delimiter=separator, skipinitialspace=True
    )
    fields = [field.strip() for field in next(rows, [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _separator(line: str) -> str:
    """Commas split only where nothing else does, since they may be decimal marks."""
    for mark in ";|\t":
        if mark in line:
            return mark
    words = line.split()
    decimals = len(words) > 2 and all(re.fullmatch(r"[^,]+(,\d+)?", word) for word in words)
    return "," if "," in line and not decimals else " "


def _find_columns(fields: list[str], spellings: list[list[str]]) -> list[int] | None:
    """Where the columns are, if this row is a header."""
    if fields[0][:1].isdecimal():
        return None
    names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", field.lower()) for field in fields]
    matches = [[index for index, name in enumerate(names) if name in known] for known in spellings]
    return [found[0] for found in matches] if all(len(found) == 1 for found in matches) else None


def _is_prose(fields: list[str]) -> bool:
    numeric = [not math.isnan(_number(field)) for field in fields]
    return not numeric[0] and 2 * sum(numeric) <= len(fields)


def _number(field: str) -> float:
    """NaN if it is not one. A comma is a decimal mark, except in 1,234, where it could be either kind."""
    if EITHER_COMMA.fullmatch(field):
        return math.nan
    try:
        return float(field.replace(",", "."))
    except ValueError:
        return math.nan
