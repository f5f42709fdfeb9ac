"""A feature matrix, given as rows or in a file."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, within
from tdgui.files.delimited import Row, Sheet, count_numbers
from tdgui.files.tables import TableFile, open_table

LABELS = ("state", "index")  # headings of a column that is not a feature


def matrix_from(given: str | list[Any], states: int) -> Array:
    if isinstance(given, list):
        return checked_matrix(given)
    file = open_table(given)
    with within(given):
        if file.settings:
            raise InputError("it holds what a run learned, not a matrix of features.")
        return checked_matrix(numbers_in(file, states))


def numbers_in(file: TableFile, rows: int) -> Any:
    """A file's plain numbers, which should come in that many rows."""
    return _rows_in(file.content, rows) if isinstance(file.content, Sheet) else file.content


def _rows_in(sheet: Sheet, states: int) -> list[list[float]]:
    """The numbers, less any title, heading and column of labels."""
    width = len(sheet.rows[-1].cells)
    is_data = [len(row.cells) >= width and count_numbers(row.cells) >= max(width - 1, 1) for row in sheet.rows]
    if not any(is_data):
        raise InputError("it has no rows of numbers.")
    first = is_data.index(True)
    top = sheet.rows[first].cells
    last_column = len(top) - 1 if top[0] else len(top) - 2  # an empty first cell stands above the labels
    if len(sheet.rows) - first == states + 1 and top[-1] == str(last_column):
        first += 1  # that row is a heading: pandas numbers the columns
    rows = sheet.rows[first:]
    width = max(len(row.cells) for row in rows)
    label = _label_column(sheet, first)
    if label is not None:
        rows = _in_order(rows, label)
    return [[sheet.number(row, column) for column in range(width) if column != label] for row in rows]


def _label_column(sheet: Sheet, first: int) -> int | None:
    """The column that only names the states. `first` is the first row of numbers."""
    for heading in sheet.rows[:first]:
        names = [cell.lower() for cell in heading.cells]
        for label in LABELS:
            if label in names and len(names) > 1:
                return names.index(label)
    top = sheet.rows[first].cells
    heading_cells = sheet.rows[first - 1].cells if first else []
    unheaded = len(heading_cells) == len(top) and not heading_cells[0]  # as pandas writes its index
    return 0 if unheaded or not count_numbers(top[:1]) else None


def _in_order(rows: list[Row], label: int) -> list[Row]:
    """The rows, sorted by their labels if those are all numbers."""
    labels = [row.cell(label) for row in rows]
    if not all(each.isdecimal() for each in labels):
        return rows
    return sorted(rows, key=lambda row: int(row.cell(label)))


def checked_matrix(rows: Any) -> Array:
    try:
        matrix = np.array(rows, float)
    except (TypeError, ValueError):
        raise InputError("the matrix should be rows of numbers, all of one length.") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"the matrix should have a row for each state, but its shape is {matrix.shape}.")
    if not np.isfinite(matrix).all():
        state, feature = np.argwhere(~np.isfinite(matrix))[0].tolist()
        raise InputError(f"state {state}, feature {feature}: {matrix[state, feature]} is not a finite number.")
    return matrix
