import numpy as np
import pytest
from pytest import approx
from scipy import stats

import tdgui
from tdgui.studies.ranking import Sample, p_value, ranked


def samples(groups, firsts=None):
    """Each group has seeds of its own, unless `firsts` says where they start."""
    firsts = [1000 * i for i in range(len(groups))] if firsts is None else firsts
    return [
        Sample(i, str(i), first + np.arange(len(group)), np.asarray(group, float))
        for i, (group, first) in enumerate(zip(groups, firsts, strict=True))
    ]


def verdicts(groups, firsts=None):
    return [rank.verdict for rank in ranked(samples(groups, firsts), higher_is_better=True)]


def apart(rng):
    return rng.normal(size=(20, 10)), None


def shared(rng):
    return rng.normal(size=10) + 0.2 * rng.normal(size=(10, 10)), [0] * 10


def partly_shared(rng):
    luck = rng.normal(size=30)
    return [luck[first : first + 12] + 0.2 * rng.normal(size=12) for first in range(0, 18, 3)], range(0, 18, 3)


def few_noisy_against_many_steady(rng):
    return [10 * rng.normal(size=5), *rng.normal(size=(2, 40))], None


def solved_or_not(rng):
    return 10 * rng.integers(2, size=(16, 5)) + 0.1 * rng.normal(size=(16, 5)), None


@pytest.mark.parametrize("draw", [apart, shared, partly_shared, few_noisy_against_many_steady, solved_or_not])
def test_among_equals_one_study_in_twenty_at_most_calls_any_worse(draw):
    rng = np.random.default_rng(0)
    false = sum(any(verdict.startswith("worse") for verdict in verdicts(*draw(rng))) for _ in range(300))
    assert false <= stats.binom.ppf(0.99, 300, 0.05)


def test_the_tests_are_welchs_and_the_paired_one():
    rng = np.random.default_rng(1)
    few, many = 5 * rng.normal(size=6), 1 + rng.normal(size=30)
    assert p_value(*samples([few, many])) == approx(stats.ttest_ind(few, many, equal_var=False).pvalue)
    near = many + 0.05 + 0.1 * rng.normal(size=30)
    assert p_value(*samples([near, many], [0, 0])) == approx(stats.ttest_rel(near, many).pvalue)
    assert p_value(*samples([[9, *near], many], [0, 1])) == approx(2 * stats.ttest_rel(near, many).pvalue)


def test_a_gap_that_counts_alone_does_not_among_many():
    spread = np.array([-1.0, 1.0] * 10)
    assert 0.01 < stats.ttest_ind(spread, spread - 0.8).pvalue < 0.02
    assert verdicts([spread, spread - 0.8]) == ["best", "worse"]
    assert verdicts([spread, spread - 0.1, spread - 0.2, spread - 0.8])[-1] == "cannot be told from best"


def test_results_without_spread_need_enough_seeds():
    assert (
        verdicts([[1] * 3, [0] * 3])[1] == "cannot be told from best; needs more seeds"
    )  # 2 of the 20 ways to deal them
    assert verdicts([[1] * 4, [0] * 4])[1] == "worse"  # 2 of 70
    assert verdicts([[0.1 + 0.2] * 30, [0.3] * 30], [0, 0])[1] == "cannot be told from best"


@pytest.mark.parametrize("own", [{}, {"seeds": 36}, {"seed": 3}])
def test_shared_seeds_tell_close_step_sizes_apart(own):
    result = tdgui.study("random-walk", seeds=30, configurations=[{"alpha": 0.08}, {"alpha": 0.1} | own])
    assert stats.ttest_ind(result.values(0, "error"), result.values(1, "error"), equal_var=False).pvalue > 0.05
    assert [(rank.configuration, rank.verdict) for rank in result.ranking("error")] == [(0, "best"), (1, "worse")]


def test_one_configuration_is_not_called_the_best():
    assert verdicts([[1, 2, 3]]) == ["nothing to compare with"]
