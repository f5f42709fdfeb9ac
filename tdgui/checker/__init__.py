"""Checking someone's own work: a Q-table against the exact answer, or a log of updates against ours."""

from typing import Any

from tdgui.checker.importing import imported
from tdgui.checker.log import LogReport, check_log
from tdgui.checker.table import TableReport, check_table
from tdgui.errors import within
from tdgui.files.delimited import Sheet
from tdgui.files.tables import TableFile, open_table
from tdgui.files.transitions import columns_of, read_log
from tdgui.files.writing import PathName
from tdgui.run.start import start_from_source
from tdgui.settings import Source

__all__ = ["LogReport", "TableReport", "check", "check_file"]


def check(path: PathName, source: Source = None, /, **overrides: Any) -> TableReport | LogReport:
    """Checks a table or a log. After the path come the arguments of `train`, which state the task."""
    return check_file(open_table(path), source, overrides)


def check_file(file: TableFile, source: Source, overrides: dict[str, Any]) -> TableReport | LogReport:
    if isinstance(file.content, Sheet) and columns_of(file.content):
        start = start_from_source(source, overrides)
        with within(file.path):
            return check_log(read_log(file.content, start.world), start)
    return check_table(imported(file, source, overrides))
