"""Checking someone's own work: a Q-table against the exact answer, or their code or its log against ours."""

from os import PathLike, fspath
from typing import Any

from tdgui.checker.code import CodeReport, check_code
from tdgui.checker.importing import imported
from tdgui.checker.log import LogReport, check_log
from tdgui.checker.pairing import stated_in
from tdgui.checker.table import TableReport, check_table
from tdgui.errors import within
from tdgui.files.delimited import Sheet
from tdgui.files.tables import TableFile, open_table
from tdgui.files.transitions import columns_of, read_log
from tdgui.run.start import start_from_source
from tdgui.settings import Source, resolve
from tdgui.settings.algorithms import is_own
from tdgui.settings.model import overlay

__all__ = ["CodeReport", "LogReport", "TableReport", "check", "check_code", "check_file"]


def check(work: Any, source: Source = None, /, **overrides: Any) -> TableReport | LogReport | CodeReport:
    """Checks a table, a log, or an algorithm's file or function. After it come the arguments of `train`."""
    if callable(work) or is_own(fspath(work) if isinstance(work, PathLike) else work):
        reference = {"algorithm": overrides["algorithm"]} if "algorithm" in overrides else {}
        base = resolve(source, reference)
        return check_code(work, base.algorithm, overlay(stated_in(base), overrides))
    return check_file(open_table(work), source, overrides)


def check_file(file: TableFile, source: Source, overrides: dict[str, Any]) -> TableReport | LogReport:
    if isinstance(file.content, Sheet) and columns_of(file.content):
        start = start_from_source(source, overrides)
        with within(file.path):
            return check_log(read_log(file.content, start.world), start)
    return check_table(imported(file, source, overrides))
