"""Tables in text files, however a person or a spreadsheet saved them."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .errors import InputError
from .files import read_text

EITHER_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # 1,234: a decimal mark, or thousands
COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+")  # any other, as 0,123 or 1,5, settles which for its whole table
POINTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each row's place, as in "gt.txt, line 7", and its fields in the order of `columns`.

    Fields are split by spaces, tabs, commas or semicolons. A title, `#` comments and blank rows are passed
    over. With a header, the columns may have any order, and others may stand among them. A table of
    numbers needs none. A cell that was left blank is "".

    Args:
        columns: Each one's lower-case name, then its other spellings, as in "x gx gridx".
    """
    rows = list(_read_rows(path, [column.split() for column in columns]))
    unambiguous = (field for _, fields, _ in rows for field in fields if not EITHER_COMMA.fullmatch(field))
    if any(COMMA_NUMBER.fullmatch(field) for field in unambiguous):
        for place, fields, order in rows:
            if grouped := [fields[index] for index in order if POINTED_THOUSANDS.fullmatch(fields[index])]:
                raise InputError(
                    f"{place}: among decimal commas, '{grouped[0]}' may be thousands. Use no point."
                )
            fields[:] = (
                field.replace(",", ".") if EITHER_COMMA.fullmatch(field) else field for field in fields
            )
    return [(place, [fields[index] for index in order]) for place, fields, order in rows]


def has_header(path: Path, columns: Sequence[str]) -> bool:
    """Whether a header above the table's first row names all of `columns`, given as for `read_table`."""
    spellings = [column.split() for column in columns]
    for _, fields, _ in _read_lines(path):
        if _find_columns(fields, spellings):
            return True
        if not _is_prose(fields):
            break
    return False


def to_numbers(place: str, fields: Sequence[str]) -> list[float]:
    """The fields as finite numbers. `place` names their row."""
    numbers = [_number(field) for field in fields]
    for field, number in zip(fields, numbers, strict=True):
        if not field:
            raise InputError(f"{place}: a number is missing. Fill it in, or delete the row.")
        if not math.isfinite(number):
            raise InputError(f"{place}: '{field[:40]}' is not a plain number. Write it like 1234.5.")
    return numbers


def _read_rows(path: Path, spellings: list[list[str]]) -> Iterator[tuple[str, list[str], list[int]]]:
    """Each row's place, all its fields, and which of them are the wanted columns."""
    layout = " ".join(names[0] for names in spellings)
    order, width = list(range(len(spellings))), len(spellings)
    title, started = 0, False
    for number, fields, cells in _read_lines(path):
        if header := _find_columns(fields, spellings):
            order, width, started = header, len(fields), True
        elif not started and _is_prose(fields):
            title = title or number
        elif len(fields) <= width and (max(order) < cells if cells else len(fields) == width):
            started = True
            yield f"{path}, line {number}", fields + [""] * (width - len(fields)), order
        else:
            raise InputError(
                f"{path}, line {number}, has {len(fields)} columns. Write '{layout}', or as many columns "
                "as a header that names those."
            )
    if title and not started:
        raise InputError(f"{path}, line {title}, is not '{layout}', nor is any other. Name those columns.")


def _read_lines(path: Path) -> Iterator[tuple[int, list[str], int | None]]:
    """Each filled line's number, its fields without blank ones at the end, and their count with those.

    The count is None where spaces split the fields, since a blank one then shifts the rest unseen.
    """
    for number, line in enumerate(read_text(path).splitlines(), 1):
        line = re.sub(r"(^|\s)#.*", "", line)
        separator = _separator(re.sub(r'"[^"]*"', "_", line))
        text = line.strip() if separator == " " else line
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:
            raise InputError(f"{path}, line {number}, is not a row of a table. Check the file.") from None
        fields = [cell.strip() for cell in cells]
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            yield number, fields, None if separator == " " else len(cells)


def _separator(line: str) -> str:
    """Commas split only where nothing else does, since they may be decimal marks."""
    for mark in ";|\t":
        if mark in line.strip():
            return mark
    words = line.split()
    if len(words) == 1 and line.count("\t") > 1 and line.count(",") < 2:  # one filled cell among blank ones
        return "\t"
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
