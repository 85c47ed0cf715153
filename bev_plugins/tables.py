"""Tables in text files, however a person or a spreadsheet saved them."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .errors import InputError
from .files import read_text

EITHER_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # 1,234: a decimal mark, or thousands
COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+")  # any other, as 0,123 or 1,5, settles which for its whole table
POINTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
POINT_NUMBER = re.compile(r"[-+]?\d*\.\d+")
PLAIN_ROW = re.compile(r"[-.\d]+,[-.,\d]*\d")
# A spreadsheet's errors start no comment: #N/A, #DIV/0!, #NAME?, and their like in other languages.
COMMENT = re.compile(r"(^|\s)#(?!(N/[AD]|NV|[¡¿]?[A-ZÀ-Я/0]+[!?])\s*([,;|\s]|$)).*")


class _Line(NamedTuple):
    number: int
    fields: list[str]  # without the blank ones at the end
    cells: int  # how many there are, with those
    separator: str


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each row's place, as in "gt.txt, line 7", and its fields in the order of `columns`.

    Fields are split by spaces, tabs, commas or semicolons. A title, `#` comments and blank rows are passed
    over. With a header, the columns may have any order, and others may stand among them. A table of
    numbers needs none. A cell that was left blank is "".

    Args:
        columns: Each one's lower-case name, then its other spellings, as in "x gx gridx".
    """
    found = list(_read_rows(path, [column.split() for column in columns]))
    rows = [(f"{path}, line {line.number}", fields) for line, fields in found]
    if _has_decimal_commas([line for line, _ in found]):
        for place, fields in rows:
            if grouped := list(filter(POINTED_THOUSANDS.fullmatch, fields)):
                raise InputError(
                    f"{place}: among decimal commas, '{grouped[0]}' may be thousands. Use no point."
                )
            fields[:] = (
                field.replace(",", ".") if EITHER_COMMA.fullmatch(field) else field for field in fields
            )
    return rows


def has_header(path: Path, columns: Sequence[str]) -> bool:
    """Whether a header above the table's first row names all of `columns`, given as for `read_table`."""
    spellings = [column.split() for column in columns]
    for _, fields, _, _ in _read_lines(path, spellings):
        if _find_columns(fields, spellings):
            return True
        if not _is_prose(fields):
            break
    return False


def to_numbers(place: str, fields: Sequence[str]) -> list[float]:
    """The fields as finite numbers. `place` names their row."""
    with suppress(ValueError):
        if math.isfinite(sum(numbers := list(map(float, fields)))):
            return numbers
    numbers = [_number(field) for field in fields]
    for field, number in zip(fields, numbers, strict=True):
        if not field:
            raise InputError(f"{place}: a number is missing. Fill it in, or delete the row.")
        if EITHER_COMMA.fullmatch(field):
            raise InputError(
                f"{place}: '{field}' has a decimal comma, or thousands. Write {field.replace(',', '.')} or "
                f"{field.replace(',', '')}."
            )
        if not math.isfinite(number):
            raise InputError(f"{place}: '{field[:40]}' is not a plain number. Write it like 1234.5.")
    return numbers


def _has_decimal_commas(lines: list[_Line]) -> bool:
    """One clear number shows it. So does a position like 1,234;5,678, in a table with no decimal point."""
    fields = [field for line in lines for field in line.fields]
    if any(
        "," in each and COMMA_NUMBER.fullmatch(each) and not EITHER_COMMA.fullmatch(each) for each in fields
    ):
        return True
    unclear = (list(filter(EITHER_COMMA.fullmatch, line.fields)) for line in lines if line.separator == ";")
    return any(len(each) > 1 for each in unclear) and not any(map(POINT_NUMBER.fullmatch, fields))


def _read_rows(path: Path, spellings: list[list[str]]) -> Iterator[tuple[_Line, list[str]]]:
    """Each row, and its fields in the wanted columns."""
    layout = " ".join(names[0] for names in spellings)
    order, width = list(range(len(spellings))), len(spellings)
    titles, started = [], False
    for line in _read_lines(path, spellings):
        number, fields, cells, separator = line
        # Between spaces, a blank cell would shift the rest unseen.
        is_whole = len(fields) == width if separator == " " else max(order) < cells
        if header := _find_columns(fields, spellings):
            order, width, started = header, len(fields), True
        elif not started and _is_prose(fields):
            titles.append(line)
        elif len(fields) <= width and is_whole:
            if titles and not started:
                _refuse_another_header(path, titles[-1], line, spellings)
            started = True
            yield line, [fields[index] if index < len(fields) else "" for index in order]
        else:
            raise InputError(
                f"{path}, line {number}, has {len(fields)} columns. Write '{layout}', or as many columns "
                "as a header that names those."
            )
    if titles and not started:
        raise InputError(
            f"{path}, line {titles[0].number}, is not '{layout}', nor is any other. Name those columns."
        )


def _refuse_another_header(path: Path, title: _Line, row: _Line, spellings: list[list[str]]) -> None:
    """Under a header such as 'frame,id,x', the columns must not be taken in their usual order."""
    matches = _named(title.fields, spellings)
    if any(matches) and (len(title.fields), title.separator) == (len(spellings), row.separator):
        unclear = next(names[0] for names, found in zip(spellings, matches, strict=True) if len(found) != 1)
        raise InputError(f"{path}, line {title.number}: the header needs one column '{unclear}'. Name it so.")


def _read_lines(path: Path, spellings: list[list[str]]) -> Iterator[_Line]:
    """Those that hold anything."""
    texts = read_text(path).replace("\N{MINUS SIGN}", "-").splitlines()
    if len(texts) > 1 and texts[0].startswith("#"):  # as NumPy writes a header
        header, row = _split(path, 1, texts[0][1:]), _split(path, 2, texts[1])
        if header.fields and header.cells == row.cells and _find_columns(header.fields, spellings):
            texts[0] = texts[0][1:]
    lines = (_split(path, number, text) for number, text in enumerate(texts, 1))
    return (line for line in lines if line.fields)


def _split(path: Path, number: int, text: str) -> _Line:
    if PLAIN_ROW.fullmatch(text):  # as programs write them, by the hundred thousand
        cells = text.split(",")
        return _Line(number, cells, len(cells), ",")
    text = COMMENT.sub("", text)
    separator = _separator(re.sub(r'"[^"]*"', "_", text))
    text = text.strip() if separator == " " else text
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        raise InputError(f"{path}, line {number}, is not a row of a table. Check the file.") from None
    fields = [cell.strip() for cell in cells]
    while fields and not fields[-1]:
        fields.pop()
    return _Line(number, fields, len(cells), separator)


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
    matches = _named(fields, spellings)
    return [found[0] for found in matches] if all(len(found) == 1 for found in matches) else None


def _named(fields: list[str], spellings: list[list[str]]) -> list[list[int]]:
    """For each column, the fields that name it."""
    names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", field.lower()) for field in fields]
    return [[index for index, name in enumerate(names) if name in known] for known in spellings]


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
