"""A study's numbers as tidy CSV and per-seed arrays."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.errors import within
from tdgui.files.writing import atomic, write_csv
from tdgui.studies.labels import NAME
from tdgui.studies.metrics import STEP_CURVES
from tdgui.studies.result import Result
from tdgui.studies.statistics import Moments


def tables_of(result: Result) -> dict[str, tuple[list[str], Iterator[list[Any]]]]:
    """Each table's header and rows, by its name. The rows are worked out as they are read."""
    varied = [factor for factor in result.study.factors if factor != NAME]
    names = [[each.name, *(_as_cell(each.levels[key]) for key in varied)] for each in result.configurations]
    head = [NAME, *varied]
    metrics = result.metrics
    kinds = result.curves
    diverged = result.diverged.tolist()

    def summaries() -> Iterator[list[Any]]:
        for i, name in enumerate(names):
            for metric in metrics:
                moments = Moments.of(result.values(i, metric))
                mean = float(moments.centre)
                half = float(moments.half_width())
                sd = float(moments.sd)
                yield [*name, metric, mean, sd, mean - half, mean + half, int(moments.count), diverged[i]]

    def runs() -> Iterator[list[Any]]:
        for i, name in enumerate(names):
            columns = [
                result.seeds(i),
                result.values(i, "diverged").astype(int),
                *(result.values(i, m) for m in metrics),
            ]
            yield from ([*name, *row] for row in zip(*(column.tolist() for column in columns), strict=True))

    def curves(along: str) -> Iterator[list[Any]]:
        for i, name in enumerate(names):
            for kind in kinds:
                if (curve := result.curve(i, kind)) and curve.along == along:
                    columns = [curve.x, curve.y, curve.low, curve.high, curve.counts]
                    columns += [curve.averaged] if along == "episode" else []
                    yield from ([*name, kind, *row] for row in zip(*(each.tolist() for each in columns), strict=True))

    tables = {
        "summary": ([*head, "metric", "mean", "sd", "low", "high", "seeds", "diverged"], summaries()),
        "runs": ([*head, "seed", "diverged", *metrics], runs()),
        "curves": ([*head, "curve", "episode", "mean", "low", "high", "seeds", "averaged"], curves("episode")),
    }
    if STEP_CURVES.keys() & kinds:
        tables["by-step"] = [*head, "curve", "step", "mean", "low", "high", "seeds"], curves("step")
    return tables


def _as_cell(level: Any) -> int | float | str:
    return level if isinstance(level, int | float | str) else str(level)


def write_tables(result: Result, folder: Path) -> None:
    for name, (header, rows) in tables_of(result).items():
        write_csv(folder / f"{name}.csv", header, rows)
    with within(folder):
        (folder / "arrays").mkdir(exist_ok=True)
    kinds = result.curves
    for i in range(len(result.configurations)):
        for kind in kinds:
            if any(kind in batch.kept for batch in result.finished[i]):
                parts = list(result.kept(i, kind))
                width = max(part.shape[1] for part in parts)
                padded = [np.pad(part, ((0, 0), (0, width - part.shape[1])), constant_values=np.nan) for part in parts]
                with atomic(folder / "arrays" / f"{i}-{kind}.npy") as file:
                    np.save(file, np.concatenate(padded))
