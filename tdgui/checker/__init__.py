"""Checking someone's own work: a Q-table against the exact answer, or their code or its log against ours."""

import os
from typing import Any

from tdgui.checker.classroom.grades import ClassReport
from tdgui.checker.code import CodeReport, check_code
from tdgui.checker.importing import imported
from tdgui.checker.log import LogReport, check_log_file, is_log
from tdgui.checker.pairing import reference_and_settings
from tdgui.checker.table import TableReport, check_table
from tdgui.files.tables import TableFile, open_table
from tdgui.run.start import start_from_source
from tdgui.settings import Source
from tdgui.settings.algorithms import is_own

__all__ = ["ClassReport", "CodeReport", "LogReport", "TableReport", "check", "check_code", "check_file"]


def check(work: Any, source: Source = None, /, **overrides: Any) -> TableReport | LogReport | CodeReport | ClassReport:
    """Checks a table, a log, an algorithm's file or function, or a folder of them. Then come the arguments of `train`.

    A folder's functions run only if `algorithm` is given. A folder also takes `out` and `time_limit`.
    """
    name = os.fspath(work) if isinstance(work, str | os.PathLike) else ""
    if os.path.isdir(name):  # noqa: PTH112  (Path takes "" for the working folder)
        from tdgui.checker.classroom.grading import check_class

        return check_class(name, source, overrides)
    if callable(work) or is_own(name):
        return check_code(work, *reference_and_settings(source, overrides))
    return check_file(open_table(work), source, overrides)


def check_file(file: TableFile, source: Source, overrides: dict[str, Any]) -> TableReport | LogReport:
    if is_log(file):
        return check_log_file(file, start_from_source(source, overrides))
    return check_table(imported(file, source, overrides))
