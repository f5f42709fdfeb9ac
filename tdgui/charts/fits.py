"""What features can reach at best, and where TD stops, as curves to hold a learner against."""

from typing import TYPE_CHECKING

import numpy as np

from tdgui.charts.colours import spare_colour
from tdgui.charts.data import Series
from tdgui.compiled.jit import Array
from tdgui.exact.fits import Fit
from tdgui.exact.truth import Solution
from tdgui.run.explanation import number

if TYPE_CHECKING:
    from tdgui.charts.progress import Progress


MOST_WEIGHED = 2000  # states of a table, beyond which finding their visits would keep the truth waiting


def is_weighed(truth: Solution) -> bool:
    """Whether the window measures the error by visits too."""
    return not truth.unmeasured and (truth.features is not None or len(truth.v) <= MOST_WEIGHED)


def _fits(runs: list["Progress"]) -> list[tuple[str, Fit, int]]:
    """The name, fit and colour of each, for the last run that has features. No run has those colours."""
    truths = [(run, run.truth) for run in runs if run.truth and run.truth.features and not run.truth.unmeasured]
    if not truths:
        return []
    run, truth = truths[-1]
    alike = all(other.features and truth.features and other.features.name == truth.features.name for _, other in truths)
    whose = "" if alike else f" of {run.name}"
    taken = {each.colour for each in runs}
    first = spare_colour(taken)
    colours = first, spare_colour({*taken, first})
    named = zip(("best fit", "TD fixed point"), (truth.best_fit, truth.td_fixed_point), colours, strict=False)
    return [(name + whose, fit, colour) for name, fit, colour in named if fit and np.isfinite(fit.error)]


def fit_levels(runs: list["Progress"], curves: list[Series], weighted: bool) -> list[Series]:
    """Their errors, as level lines as long as the curves."""
    span = np.array([0, max(curve.x.max(initial=1) for curve in curves)])
    levels = []
    for name, fit, colour in _fits(runs):
        error = round(fit.error if weighted else fit.rms_error, 10)  # an exact fit's is rounding
        levels.append(Series(f"{name} {number(error, 3)}", span, np.full(2, error), colour, "dashed"))
    return levels


def fit_values(runs: list["Progress"], states: Array) -> list[Series]:
    return [Series(name, states, fit.v[states], colour, "dashed") for name, fit, colour in _fits(runs)]
