"""`to_frame()`: runs, studies and grades as pandas frames."""

from typing import Any

import numpy as np

from tdgui.checker.classroom.grades import COLUMNS, ClassReport
from tdgui.errors import bad_setting, suggest
from tdgui.run import Run
from tdgui.studies.result import Result
from tdgui.studies.tidy import tables_of

RUN_TABLES = ("episodes", "values")


def run_frame(run: Run, table: str) -> Any:
    pandas = _pandas()
    _check_table(table, RUN_TABLES)
    if table == "values":
        columns = ["V"] if run.algorithm.predicts else run.world.action_names
        return pandas.DataFrame(np.array(run.q), columns=columns).rename_axis("state")
    log = run.learners.log[0, : run.episodes]
    return pandas.DataFrame(
        {
            "episode": np.arange(1, run.episodes + 1),
            "return": run.returns,
            "length": run.lengths,
            "steps": run.lengths.cumsum(),
            "td_error": log["error"].astype(float),
            "alpha": log["alpha"].astype(float),
            "exploration": log["exploration"].astype(float),
        }
    )


def study_frame(result: Result, table: str) -> Any:
    pandas = _pandas()
    tables = tables_of(result)
    _check_table(table, tables)
    header, rows = tables[table]
    return pandas.DataFrame(rows, columns=header)


def class_frame(report: ClassReport) -> Any:
    return _pandas().DataFrame([grade.cells() for grade in report.grades], columns=COLUMNS)


def _check_table(table: str, known: Any) -> None:
    if table not in known:
        raise bad_setting("table", table, f"there is no such table. {suggest(table, known)}")


def _pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("to_frame() needs pandas, which is not installed. Run: pip install pandas") from None
    return pandas
