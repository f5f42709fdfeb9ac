"""Ordering configurations, and saying which of them can be told from the best."""

import math
from dataclasses import dataclass

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.studies.statistics import LEVEL, Moments


@dataclass(frozen=True)
class Sample:
    """One configuration's value of a metric, seed by seed. Seeds without a value are left out."""

    configuration: int
    name: str
    seeds: Array
    values: Array
    diverged: int = 0
    remark: str = ""  # what to add to its verdict


@dataclass(frozen=True)
class Rank:
    configuration: int
    name: str
    mean: float
    half_width: float  # of the 95% interval
    seeds: int
    diverged: int
    verdict: str
    tied_with_best: bool


def ranked(samples: list[Sample], higher_is_better: bool, is_a_merit: bool = True) -> list[Rank]:
    """Best first. Configurations with diverged runs come last, since their means flatter them."""
    sign = -1 if higher_is_better else 1

    def standing(sample: Sample) -> tuple[bool, bool, float]:
        return not len(sample.values), sample.diverged > 0, sign * float(Moments.of(sample.values).mean)

    order = sorted(samples, key=standing)
    comparable = sum(len(sample.values) > 0 and not sample.diverged for sample in order)  # these come first
    p_values = [p_value(order[0], other) for other in order[1:comparable]]
    least_p_values = [least_p_value(order[0], other) for other in order[1:comparable]]
    # The best was picked from these same values, so any pair could have been among those tested.
    comparisons = math.comb(comparable, 2)
    apart_by_t_test = [False, *told_apart(p_values, comparisons)]
    apart = [False, *told_apart(list(map(max, p_values, least_p_values)), comparisons)]

    best, worse = ("best", "worse") if is_a_merit else ("highest", "lower")
    ranks = []
    for place, sample in enumerate(order):
        if place >= comparable:
            verdict = f"{sample.diverged:,} diverged" if sample.diverged else "not measured"
        elif place == 0:
            verdict = best if len(order) > 1 else "nothing to compare with"
        elif not apart[place]:
            verdict = f"cannot be told from {best}" + ("; needs more seeds" if apart_by_t_test[place] else "")
        elif p_value(order[place - 1], sample) > 1 - LEVEL:
            verdict = f"{worse}; tied with above"
        else:
            verdict = worse
        moments = Moments.of(sample.values)
        ranks.append(
            Rank(
                configuration=sample.configuration,
                name=sample.name,
                mean=float(moments.centre),
                half_width=float(moments.half_width()),
                seeds=len(sample.values),
                diverged=sample.diverged,
                verdict="; ".join(filter(None, [verdict, sample.remark])),
                tied_with_best=place == 0 or (place < comparable and not apart[place]),
            )
        )
    return ranks


def p_value(one: Sample, other: Sample) -> float:
    """The test that two means are the same: paired on shared seeds, and Welch's where some are not shared.

    Where both apply, the smaller p counts, doubled because there were two tries.
    """
    if min(len(one.values), len(other.values)) < 2:
        return 1.0
    gap = one.values.mean() - other.values.mean()
    rounding = 1e-10 * max(np.abs(one.values).max(), np.abs(other.values).max())
    if abs(gap) <= rounding:
        return 1.0
    _, here, there = np.intersect1d(one.seeds, other.seeds, assume_unique=True, return_indices=True)
    found = []
    if len(here) >= 2:
        differences = one.values[here] - other.values[there]
        agrees = differences.mean() * np.sign(gap) > rounding  # the shared seeds may favour the other one
        found.append(_t_test(differences.mean(), [differences], rounding) if agrees else 1.0)
    if len(here) < max(len(one.values), len(other.values)):
        found.append(_t_test(gap, [one.values, other.values], rounding))
    return min(len(found) * min(found), 1.0)


def least_p_value(one: Sample, other: Sample) -> float:
    """The chance that luck alone puts all of one's values above or below all of the other's.

    A t-test can claim less, and is then wrong for runs that either solve the task or do not.
    """
    sizes = [min(len(sample.values), 100) for sample in (one, other)]  # more would make no difference
    return 2 / math.comb(sum(sizes), sizes[0])


def _t_test(gap: float, groups: list[Array], rounding: float) -> float:
    """Two-sided, for a gap that is made of the groups' means: Welch's for two groups, Student's for one."""
    from scipy.special import stdtr

    counts = np.array([len(group) for group in groups])
    variances = np.array([group.var(ddof=1) for group in groups]) / counts
    if variances.sum() <= rounding**2:
        return 0.0
    shares = variances / variances.sum()
    freedom = 1 / np.sum(shares**2 / (counts - 1))
    return float(2 * stdtr(freedom, -abs(gap) / math.sqrt(variances.sum())))


def told_apart(p_values: list[float], comparisons: int) -> list[bool]:
    """Holm's correction, for some of so many comparisons: the chance of any false "different" stays under 5%."""
    different = [False] * len(p_values)
    for passed, i in enumerate(np.argsort(p_values, kind="stable")):
        if p_values[i] > (1 - LEVEL) / (comparisons - passed):
            break
        different[i] = True
    return different
