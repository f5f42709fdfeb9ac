"""Results from a folder's tables, where it has no batches. The window of release 0.1.0 saved studies that way."""

import csv
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from tdgui.errors import InputError, within
from tdgui.files.archive import DAMAGE
from tdgui.studies.batches import Part
from tdgui.studies.design import Study
from tdgui.studies.measuring import Arrays
from tdgui.studies.metrics import CURVES, METRICS


def batches_from_tables(folder: Path, study: Study) -> list[tuple[Part, Arrays]]:
    """They have each run's metrics and curves, but no tables for maps."""
    with within(folder):
        try:
            return list(_batches(folder, study))
        except DAMAGE as error:
            raise InputError(f"its runs.csv and arrays do not fit its study ({error}).") from None


def _batches(folder: Path, study: Study) -> Iterator[tuple[Part, Arrays]]:
    with (folder / "runs.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    names = np.array([row["configuration"] for row in rows])
    seeds = np.array([int(row["seed"]) for row in rows])
    metrics = {name: np.array([float(row[name]) for row in rows]) for name in METRICS if name in rows[0]}
    metrics["diverged"] = np.array([row["diverged"] == "1" for row in rows])
    firsts = np.flatnonzero((names[1:] != names[:-1]) | (np.diff(seeds) <= 0)) + 1
    for i, places in enumerate(np.split(np.arange(len(rows)), firsts)):
        paths = {name: folder / "arrays" / f"{i}-{name}.npy" for name in CURVES}
        curves = {name: np.load(path, mmap_mode="r") for name, path in paths.items() if path.exists()}
        steps = np.nansum(curves.get("length", np.zeros((0, 0))), axis=1, dtype=float)
        # A batch ends where seeds are missing, or where the kept curves do.
        ends = {0, *(np.flatnonzero(np.diff(seeds[places]) > 1) + 1).tolist(), len(steps), len(places)}
        for low, high in pairwise(sorted(ends)):
            arrays = {f"metric/{name}": values[places[low:high]] for name, values in metrics.items()}
            if low < len(steps):
                arrays |= {f"curve/{name}": np.array(curve[low:high]) for name, curve in curves.items()}
            arrays["steps"] = steps[low:high].sum()
            yield Part(i, int(seeds[places[low]]) - study.configurations[i].settings.seed, high - low), arrays
