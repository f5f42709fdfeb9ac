"""Rows of cells, as spreadsheets, pandas and `np.savetxt` write them."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import NamedTuple

from tdgui.errors import InputError, brief
from tdgui.settings.numbers import parse_number

SEPARATORS = "\t;,| "
FIELD = re.compile(r"[^\t;,|]+")
IN_PARENTHESES = r"\((?:[^()]|\([^()]*\))*\)"  # (3, 0) or ((13, 2), False)
LABELS_NUMBER = re.compile(r"(?<=[^\W\d]) \d+(?=[\t;|])")  # the 12 of "State 12", before a separator
SAMPLE = 20  # lines at each end, from which the separator is chosen
BRACKETS = str.maketrans("[]", "  ")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """The text in a column, which is empty beyond the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


class Sheet:
    """A file's non-empty rows, less the columns that are empty throughout."""

    def __init__(self, text: str) -> None:
        lines = text.splitlines()
        lines = [line.translate(BRACKETS) if line.lstrip().startswith("[") else line for line in lines]  # print(q)
        numbered = [(n, line.lstrip("# ")) for n, line in enumerate(lines, 1) if line.strip(SEPARATORS + '#"')]
        sample = [LABELS_NUMBER.sub("", line) for _, line in numbered[:SAMPLE] + numbered[-SAMPLE:]]
        self.separator = max(SEPARATORS, key=lambda separator: _score(sample, separator))
        cells = _split((line for _, line in numbered), self.separator)
        rows = [Row(n, row) for (n, _), row in zip(numbered, cells, strict=True)]
        if not rows:
            raise InputError("the file is empty.")
        self.skipped = min(_first_filled(row.cells) for row in rows)  # empty columns at the left
        self.rows = [Row(n, row[self.skipped :]) for n, row in rows] if self.skipped else rows
        self.decimal = self._decimal_mark()

    def _decimal_mark(self) -> str:
        """The mark of the first number that has only one reading. One such as 1,234 has two."""
        doubtful = None
        for line, cell, mark in self._marked_numbers():
            if parse_number(cell, "," if mark == "." else ".") is None:
                return mark
            doubtful = doubtful or (line, cell, mark)
        if doubtful is None:
            return "."
        line, cell, mark = doubtful
        if mark == "," and self.separator != ";":
            raise InputError(
                f"line {line}: {cell!r} could have a decimal comma or a thousands separator. "
                "Save the numbers with a decimal point and no grouping."
            )
        return mark

    def _marked_numbers(self) -> Iterator[tuple[int, str, str]]:
        """The line, the cell and the mark of each possible decimal, in the rows that are mostly numbers.

        A sheet with a line for each state and action may have no such row, and then all rows count.
        """
        has_such_rows = any(_is_mostly_numbers(cells) for _, cells in self.rows[-SAMPLE:])
        for line, cells in self.rows:
            if re.search("[.,]", "".join(cells)) and (_is_mostly_numbers(cells) or not has_such_rows):
                for cell, mark in product(cells, ".,"):
                    if mark in cell and parse_number(cell, mark) is not None:
                        yield line, cell, mark

    def number(self, row: Row, column: int, masks: bool = False) -> float:
        """A cell's finite number. With `masks`, −inf is accepted too, for an action that is ruled out."""
        cell = row.cell(column)
        value = parse_number(cell, self.decimal)
        if value is None or not (math.isfinite(value) or (masks and value < 0)):
            found = brief(cell) if cell else "an empty cell"
            raise InputError(f"line {row.line}, column {self.skipped + column + 1}: {found} is not a finite number.")
        return value


def _split(lines: Iterable[str], separator: str) -> Iterable[list[str]]:
    """Each line's cells. The commas and spaces inside quotes or parentheses do not separate."""
    for line in lines:
        if '"' in line:
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error:
                cells = [line]
        elif "(" in line and separator == " ":
            cells = re.findall(rf"(?:{IN_PARENTHESES}|\S)+", line)
        elif "(" in line and separator == ",":
            cells = re.findall(rf"((?:{IN_PARENTHESES}|[^,])*),", line + ",")
        else:
            cells = line.split(None if separator == " " else separator)
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _first_filled(cells: list[str]) -> int:
    return next((column for column, cell in enumerate(cells) if cell), 0)


def _score(lines: list[str], separator: str) -> float:
    """How well a separator splits these lines: the cells that are numbers, less the fields in the other cells.

    Text costs the same whether or not it is split, so a line that is mostly names is still split.
    """
    score = 0.0
    for cell in chain.from_iterable(_split(lines, separator)):
        if count_numbers([cell]) and not cell.endswith(","):
            score += 1.01  # a little over 1, so that more numbers break a tie
        else:
            score -= max(len(FIELD.findall(cell)), 1)
    return score


def _is_mostly_numbers(cells: list[str]) -> bool:
    return 2 * count_numbers(cells) >= len(cells)


def count_numbers(cells: list[str]) -> int:
    return sum(parse_number(cell, ".") is not None or parse_number(cell, ",") is not None for cell in cells)
