"""The best linear fit and the TD fixed point, as curves to compare a learner with."""

from typing import TYPE_CHECKING

import numpy as np

from tdgui.charts.colours import spare_colour
from tdgui.charts.data import Series
from tdgui.compiled.jit import Array
from tdgui.exact.fits import Fit
from tdgui.exact.truth import Solution
from tdgui.run.formulas import number

if TYPE_CHECKING:
    from tdgui.charts.progress import Progress


MOST_WEIGHTED_STATES = 2000  # of a table. Beyond this, solving for the states' visits would delay the true values.


def has_weighted_error(truth: Solution) -> bool:
    """Whether the window also measures the error weighted by visits."""
    return not truth.unmeasured and (truth.features is not None or len(truth.v) <= MOST_WEIGHTED_STATES)


def _fits(runs: list["Progress"]) -> list[tuple[str, Fit, int]]:
    """The name, fit and colour of both references, for the last run that has features. No run has those colours."""
    feature_names = set()
    last = None
    for run in runs:
        if run.truth and run.truth.features and not run.truth.unmeasured:
            feature_names.add(run.truth.features.name)
            last = run.name, run.truth
    if last is None:
        return []
    run_name, truth = last
    whose = "" if len(feature_names) == 1 else f" of {run_name}"
    taken = {run.colour for run in runs}
    fits = []
    for name, fit in (("best fit", truth.best_fit), ("TD fixed point", truth.td_fixed_point)):
        colour = spare_colour(taken)
        taken.add(colour)
        if fit and np.isfinite(fit.error):
            fits.append((name + whose, fit, colour))
    return fits


def fit_levels(runs: list["Progress"], curves: list[Series], weighted: bool) -> list[Series]:
    """The errors of the best fit and the TD fixed point, as level lines as long as the curves."""
    span = np.array([0, max(curve.x.max(initial=1) for curve in curves)])
    levels = []
    for name, fit, colour in _fits(runs):
        error = round(fit.error if weighted else fit.rms_error, 10)  # so that an exact fit's error reads 0
        label = f"{name} {number(error, 3)} ({'by visits' if weighted else 'unweighted'})"
        levels.append(Series(label, span, np.full(2, error), colour, "dashed"))
    return levels


def fit_values(runs: list["Progress"], states: Array) -> list[Series]:
    return [Series(name, states, fit.v[states], colour, "dashed") for name, fit, colour in _fits(runs)]
