"""Whether stored results are what the study gives now, found by running a few of them again.

The task, a module that it imports, a library or tdgui itself may have changed since they were stored.
"""

from dataclasses import dataclass

import numpy as np

from tdgui.studies.batches import Batch, Part, batch_of
from tdgui.studies.measuring import Arrays
from tdgui.studies.metrics import METRICS
from tdgui.studies.result import Result

TRAINING = ("metric/return", "metric/length", "metric/diverged", "curve/return", "curve/length")
SUMS = ("steps", "table", "visits")  # over a batch's seeds


@dataclass(frozen=True)
class Agreement:
    trained_alike: bool
    measured_alike: bool


def runs_to_repeat(result: Result) -> list[Batch]:
    """Each configuration's best stored run, and on a Python task its worst too: those met the rarer rewards."""
    batches = []
    for i, configuration in enumerate(result.configurations):
        if result.finished[i]:
            places = result.seeds(i) - configuration.settings.seed
            by_return = places[np.argsort(result.values(i, "return"), kind="stable")].tolist()
            chosen = {by_return[-1], by_return[0]} if configuration.start.world.in_python else {by_return[-1]}
            batches += [batch_of(result.study, Part(i, place, 1)) for place in sorted(chosen)]
    return batches


def agreement(result: Result, run: Part, now: Arrays) -> Agreement:
    """Holds one repeated run against the stored batch that it is in."""
    batch = next(batch for batch in result.finished[run.configuration] if batch.first <= run.first < batch.end)
    stored = result.store.get(batch.key)
    row = run.first - batch.first

    def same(name: str, tolerance: float = 0.0) -> bool:
        before = stored[name]
        after = now[name]
        if "/" in name:
            before, after = before[row], after[0]
        if name.startswith("curve/"):  # it was padded to the longest in its batch
            before, after = before[~np.isnan(before)], after[~np.isnan(after)]
        if np.shape(before) != np.shape(after):
            return False
        return bool(np.allclose(before, after, rtol=tolerance, atol=tolerance / 1000, equal_nan=True))

    both = stored.keys() & now.keys()
    exact = both & {"given_tables", "curve/return", "curve/length", *(SUMS if batch.count == 1 else ())}
    # A mean depends in its last bits on the size of the batch, and a solution on the solver.
    trained_alike = all(same(name) for name in exact) and all(same(name, 1e-12) for name in both & {*TRAINING})
    shown = {f"metric/{name}" for name in batch.metrics.keys() & METRICS} | {f"curve/{name}" for name in batch.kept}
    # A run that ends before its first test has no test curve, though others in its batch may.
    expected = {name for name in shown if not np.isnan(stored[name][row]).all()}
    measured_alike = all(name in now and same(name, 1e-6) for name in expected)
    same_states = "table" not in stored or stored["table"].shape == now["table"].shape
    return Agreement(trained_alike and same_states, measured_alike)
