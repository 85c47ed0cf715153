"""Tables in text files, however a person or a spreadsheet saved them."""

import csv
import io
import math
import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError
from .files import read_text

DELIMITERS = ";|\t, "  # of two that split a line equally well, the first is taken
NUMBER = re.compile(r"[-+]?(\d+\.?|\d*[.,]\d+)([eE][-+]?\d+)?")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,200 or 1.200: a decimal mark, or thousands
UNIT = re.compile(r"[(\[](.*)[)\]]|/(.*)|[ _]([cm]?m)$")  # x (m), x [m], x/m, x_m
# A spreadsheet's errors start no comment: #N/A, #DIV/0!, #NAME?, and their like in other languages.
COMMENT = re.compile(r"((^|(?<![^\W\d])\s)#(?!(N/[AD]|NV|[¡¿]?[A-ZÀ-Я/0]+[!?])\s*([,;|\s]|$))|\s#\s).*")
# Words of a sentence, which no column's name has, and subjects of a title, which a header would repeat.
PROSE = re.compile(r"\b(this|these|my|our|by|for|with|and|is|are|export(ed)?|generated|created)\b")
SUBJECTS = re.compile(
    r"\b(?:truth|report|output|experiment|results|labels|annotations|detections|predictions|positions|tracks"
    r"|trajectories|points|pairs)\b"
)
BLOCK = 200  # rows held as Python strings at a time


@dataclass(frozen=True)
class Table:
    path: Path
    cells: np.ndarray  # (R, C) text, "" where blank
    lines: np.ndarray  # (R,) each row's line in the file
    columns: dict[str, int]  # where each column that was asked for is, if the table has it
    units: dict[str, str]  # in lower case, for the columns whose heading gives one
    notes: list[str]  # the lines above the first row: titles, comments and the header
    has_header: bool

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def require(self, valid: np.ndarray, fault: str) -> None:
        """Refuses the first row that is not (R,) `valid`."""
        if not valid.all():
            raise InputError(f"{self.place(int(valid.argmin()))}: {fault}")

    def text(self, name: str) -> np.ndarray:
        return self.cells[:, self.columns[name]]

    def numbers(self, *names: str, blanks: bool = False) -> np.ndarray:
        """(R, len(names)) finite numbers. With `blanks`, a blank cell is NaN and no fault."""
        numbers = np.column_stack([self.numbers_among_text(name) for name in names])
        cells = [self.text(name) for name in names]
        unread = np.isnan(numbers) & (np.column_stack([each != "" for each in cells]) | (not blanks))
        if unread.any():
            row, column = np.argwhere(unread)[0]
            raise _no_number(self.place(row), cells[column][row])
        return numbers

    def numbers_among_text(self, name: str) -> np.ndarray:
        """(R,) finite numbers, and NaN for every other cell."""
        cells = self.text(name)
        numbers, filled = np.full(len(cells), np.nan), cells != ""
        try:
            np.copyto(numbers, cells, casting="unsafe", where=filled)
        except ValueError:
            numbers[filled] = [_number(cell) for cell in cells[filled]]
        return np.where(np.isfinite(numbers), numbers, np.nan)


class _Line(NamedTuple):
    number: int
    text: str
    is_comment: bool


def read_table(
    path: Path, columns: Sequence[str], optional: Sequence[str] = (), layouts: Sequence[str] = ()
) -> Table:
    """A table whose cells are split by one of: spaces, tabs, commas, semicolons or bars.

    Titles, `#` comments and blank rows are passed over. With a header, the columns may have any order,
    others may stand among them, and a row may stop after the last of `columns`.

    Args:
        columns: Each one's lower-case name, then its other spellings, as in "x gx gridx".
        optional: The same, for columns that a table may lack.
        layouts: The columns of tables with no header, as in "frame id x y". The first that has the right
            number is taken. By default, `columns` in their order.
    """
    text = read_text(path).replace("\N{MINUS SIGN}", "-")
    names = {word: column.split()[0] for column in (*optional, *columns) for word in column.split()}
    required = [column.split()[0] for column in columns]
    above, first = _find_first_row(text, names, required)
    delimiter = _delimiter(first.text, names) if first else ","
    row = _split(first.text, delimiter) if first else []
    header = _find_header(above, row, delimiter, names, required)
    if not header:
        _refuse_other_headers(path, above, row, delimiter, names, required)
    fitting = [each.split() for each in layouts or [" ".join(required)] if _fits(row, each.split())]
    start = first.number if first else sys.maxsize
    if not (header or fitting):
        raise InputError(
            f"{path}, line {start}, has {len(_filled(row))} columns. Write '{' '.join(required)}', or add a "
            "header that names those."
        )
    headings, delimiter = header or (fitting[0], delimiter)
    found = [_name(heading, names) for heading in headings]
    where = {name: found.index(name) for name in found if name}
    units = {
        name: "".join(unit.groups("")).strip()
        for name, index in where.items()
        if (unit := UNIT.search(headings[index].lower()))
    }
    body = islice(_lines(text), start - 1, None)
    if delimiter == "\t" and not all("\t" in line for line in islice(_lines(text), start - 1, None) if line):
        delimiter = " "  # tabs and spaces alike
    # Between spaces, a blank cell would shift the rest unseen.
    fewest = len(headings) if delimiter == " " else max(where[name] for name in required) + 1
    rows = _read_rows(path, body, start, delimiter, headings, fewest)
    cells, lines = _gather(rows, text.count("\n") + 1, len(headings))
    table = Table(path, cells, lines, where, units, [line.text for line in above], bool(header))
    if ('"' if delimiter == "," else ",") in text:
        _replace_decimal_commas(table)
    return table


def to_numbers(place: str, fields: Sequence[str]) -> list[float]:
    """The fields as finite numbers. `place` names their row."""
    for field in fields:
        if not math.isfinite(_number(field)):
            raise _no_number(place, field)
    return [_number(field) for field in fields]


def _number(field: str) -> float:
    """NaN if it is not one. A comma is a decimal mark, except in 1,234, where it could be either kind."""
    try:
        return math.nan if "," in field and GROUPED.fullmatch(field) else float(field.replace(",", "."))
    except ValueError:
        return math.nan


def _no_number(place: str, field: str) -> InputError:
    if not field:
        return InputError(f"{place}: a number is missing. Fill it in, or delete the row.")
    if GROUPED.fullmatch(field):
        return InputError(
            f"{place}: '{field}' has a decimal comma, or thousands. Write {field.replace(',', '.')} or "
            f"{field.replace(',', '')}."
        )
    return InputError(f"{place}: {field[:40]!r} is not a plain number. Write it like 1234.5.")


def _replace_decimal_commas(table: Table) -> None:
    """One clear number, as 0,123 or 1,5, shows a decimal comma, unless another shows a decimal point."""

    def shows(mark: str) -> bool:
        marked = chain.from_iterable(cells[np.strings.find(cells, mark) >= 0] for cells in table.cells.T)
        return any(NUMBER.fullmatch(cell) and not GROUPED.fullmatch(cell) for cell in marked)

    if not shows(",") or shows("."):
        return
    for cells in map(table.text, table.columns):
        for row in np.flatnonzero(np.strings.find(cells, ".") >= 0).tolist():
            if GROUPED.fullmatch(cells[row]):
                fault = f"among decimal commas, '{cells[row]}' may be thousands. Use no point."
                raise InputError(f"{table.place(row)}: {fault}")
        is_number = np.strings.isdigit(np.strings.lstrip(np.strings.replace(cells, ",", "", 1), "+-"))
        cells[is_number] = np.strings.replace(cells[is_number], ",", ".")


def _lines(text: str, comments: bool = False) -> Iterator[str]:
    """One at a time, which takes a fraction of a list's memory."""
    for line in io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"):
        yield (line if comments or "#" not in line else COMMENT.sub("", line)).strip(" \n\ufeff")


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _split(line: str, delimiter: str) -> list[str]:
    """A line near the top, which need not be a row. A unit in brackets stays with its name."""
    line = re.sub(r"(?<! ) +(?=[(\[])", "", line[: csv.field_size_limit()])
    return [cell.strip() for cell in next(_reader([line], delimiter), [])]


def _filled(cells: list[str]) -> list[str]:
    """Without the blank ones at the end."""
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def _name(heading: str, names: dict[str, str]) -> str | None:
    return names.get(re.sub(r"[\W_]", "", UNIT.sub("", heading[:100].lower())))


def _delimiter(line: str, names: dict[str, str]) -> str:
    """The one that gives the most numbers and known names."""

    def merit(delimiter: str) -> tuple[int, bool]:
        cells = _split(line, delimiter)
        return sum(bool(NUMBER.fullmatch(cell) or _name(cell, names)) for cell in cells), delimiter in line

    return max(DELIMITERS, key=merit)


def _is_header(cells: list[str], names: dict[str, str], required: list[str]) -> bool:
    found = [_name(cell, names) for cell in cells]
    return all(found.count(name) == 1 for name in required)


def _find_first_row(
    text: str, names: dict[str, str], required: list[str]
) -> tuple[list[_Line], _Line | None]:
    """The lines above the first row, and that row: the first after a header, or else of mostly numbers."""
    above, has_header = [], False
    for number, whole in enumerate(_lines(text, comments=True), 1):
        line = COMMENT.sub("", whole).strip(" ")
        if not (cells := _filled(_split(line, _delimiter(line, names)))):
            if "#" in whole:
                above.append(_Line(number, whole.partition("#")[2].lstrip("# "), True))
            continue
        numeric = [bool(NUMBER.fullmatch(cell)) for cell in cells]
        if has_header or numeric[0] or 2 * sum(numeric) > len(cells):
            return above, _Line(number, line, False)
        above.append(_Line(number, line, False))
        has_header = _is_header(cells, names, required)
    return above, None


def _fits(row: list[str], headings: list[str]) -> bool:
    return not row or len(_filled(row)) <= len(headings) <= len(row)


def _find_header(
    above: list[_Line], row: list[str], delimiter: str, names: dict[str, str], required: list[str]
) -> tuple[list[str], str] | None:
    """The headings and the table's delimiter. They may be in a comment, as NumPy and PeTrack write them."""
    for _, line, is_comment in sorted(reversed(above), key=lambda line: line.is_comment):
        line = line.rpartition(":")[2] if is_comment else line
        cells = _filled(_split(line, own := _delimiter(line, names)))
        if _is_header(cells, names, required) and (_fits(row, cells) or not is_comment):
            return cells, delimiter if _fits(row, cells) else own
    return None


def _refuse_other_headers(
    path: Path, above: list[_Line], row: list[str], delimiter: str, names: dict[str, str], required: list[str]
) -> None:
    """Under a line that may name the columns in unknown words, they must not be taken in the usual order."""
    width = len(_filled(row))
    for number, line, is_comment in reversed(above):
        found = [_name(cell, names) for cell in _filled(_split(line, _delimiter(line, names)))]
        names_some, count = len(set(found) - {None}) > 1, len(_filled(_split(line, delimiter)))
        if is_comment:
            may_be_header = len(found) == width if names_some else delimiter != " " and count == width > 0
        elif delimiter == " ":
            may_be_header = names_some or width in (count, len(re.split(r"\s\s+", line)))
        else:
            may_be_header = names_some or count >= width
        if may_be_header or _has_words_for(width, line, delimiter, "id" in names and not is_comment):
            missing = next((name for name in required if found.count(name) != 1), required[0])
            raise InputError(
                f"{path}, line {number}: the header needs one column '{missing}'. Name the columns "
                f"{', '.join(required)}, in any order; or delete the line, if it is a title."
            )


def _has_words_for(width: int, line: str, delimiter: str, may_merge: bool) -> bool:
    """Whether a line could name so many columns. Between spaces, a name may be several words.

    With `may_merge`, one word may stand for x, y and z, which hides an order where ids could pass for frames.
    """
    text = re.sub(r"^[^:]*: |[(\[][^()\[\]]*[)\]]", "", line.lower())  # without "columns: ", and units
    words = [word for word in re.split(r"[\s,;|]+|/(?![cm]?m\b)", text) if any(map(str.isalpha, word))]
    fewest = min(width, max(width - 2, 3)) if may_merge else width
    has_room = 0 < fewest <= len(words) and (len(words) <= width or delimiter.isspace())
    nouns = SUBJECTS.findall(text)
    return has_room and not (PROSE.search(text) or len(set(nouns)) == len(nouns) > 0)


def _read_rows(
    path: Path, lines: Iterable[str], start: int, delimiter: str, headings: list[str], fewest: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number, and a cell for each heading. `lines` begin at line `start`."""
    reader, width = _reader(chain(lines, [""]), delimiter), len(headings)
    number = following = start
    with suppress(csv.Error):
        for cells in reader:
            number, following = following, start + reader.line_num
            if len(cells) == width and cells[0] not in ("", headings[0]):
                yield number, cells
                continue
            filled = _filled([cell.strip() for cell in cells])
            if filled in ([], headings):  # the header comes again where files were joined
                continue
            if len(cells) < fewest or len(filled) > width:
                raise InputError(
                    f"{path}, line {number}, has {len(filled)} columns, and the table has {width}, split by "
                    f"{delimiter!r}. Write every row alike."
                )
            yield number, filled + [""] * (width - len(filled))
        if not cells:  # else an open quote has swallowed the rest, and the blank line at the end
            return
        following = number
    raise InputError(f"{path}, line {following}, is not a row of a table. Check its quotes.")


def _gather(rows: Iterator[tuple[int, list[str]]], most: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """(R, width) cells and (R,) line numbers, of at `most` that many rows."""
    cells, lines = np.empty((most, width), np.dtypes.StringDType()), array("q")
    while block := list(islice(rows, BLOCK)):
        numbers, texts = zip(*block, strict=True)
        cells[len(lines) : len(lines) + len(block)].reshape(-1)[:] = list(map(str.strip, chain(*texts)))
        lines.extend(numbers)
    return cells[: len(lines)], np.array(lines)
