"""γ = 1, where the Bellman equation alone does not fix the answer."""

import itertools

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import tdgui


def solve(text, gamma=1):
    return tdgui.solve(env="tdgui/Grid-v0", env_options={"map": text}, gamma=gamma)


@pytest.mark.parametrize("gamma", [1, 1 - 1e-12])
def test_a_prize_on_the_way_to_a_trap_is_not_kept_by_standing_still(gamma):
    best = solve("1 = 1\ntrap = -10\nwind = 0 5 0\nHHH\nS1G", gamma)
    assert best.v[3] == 0 and best.q[3] == approx([-10, -9, 0, 0])


def test_a_small_gain_that_can_be_repeated_is_not_finite():
    with pytest.raises(tdgui.InputError, match="not finite"):
        solve("1 = 1e-6\ngoal = 1000\nS1.G")


def test_a_loop_whose_gains_and_costs_cancel_matters_only_if_it_can_be_ahead():
    room = "step = -1\n1 = 2\n...\nS1.\n..G"
    assert solve(f"goal = 5\n{room}").v[3] == 1 - 1 + 4
    with pytest.raises(tdgui.InputError, match="not finite"):
        solve(f"goal = -5\n{room}")


def totals_of_every_policy(text):
    """Each deterministic policy's total from each state, after 2¹² steps and after one more, by matrix powers."""
    table = gymnasium.make("tdgui/Grid-v0", map=text).unwrapped.P
    size = len(table)
    steps = np.zeros((size, 4, size + 1))  # the last column gathers rewards
    for state, action in np.ndindex(size, 4):
        for chance, after, reward, terminated in table[state][action]:
            steps[state, action, after] += chance * (not terminated)
            steps[state, action, size] += chance * reward
    choices = [np.unique(rows, axis=0) for rows in steps] + [np.eye(size + 1)[-1:]]
    one_step = np.array(list(itertools.product(*choices)))
    late = np.linalg.matrix_power(one_step, 2**12)
    return late[:, :size, size], (late @ one_step)[:, :size, size]


@settings(max_examples=120)
@given(
    st.tuples(*map(st.sampled_from, ["H.2G", "H.2G", "H.2G", "1.2", "G.1H"])),
    st.sampled_from([0, 0, -1]),
    st.tuples(st.sampled_from([2, 1, -1]), st.integers(-3, 0), st.integers(-4, 4)),
    st.sampled_from(["0 2 0", "0 2 2", "0 0 0"]),
    st.sampled_from([0, 0, 0.5]),
)
def test_v_star_is_the_best_total_of_any_policy(cells, step, pay, wind, slip):
    text = "step = {}\n1 = {}\n2 = {}\ngoal = {}\ntrap = -5\nwind = {}\nslip = {}\n{}{}{}\nS{}{}".format(
        step, *pay, wind, slip, *cells
    )
    late, later = totals_of_every_policy(text)
    reachable = solve(text, gamma=0).reachable
    best = np.maximum(late, later).max(axis=0)[reachable]
    settled = np.where(np.abs(late - later) < 1e-9, late, -np.inf).max(axis=0)[reachable]
    if np.abs(best).max() < 100 and settled == approx(best):
        assert solve(text).v[reachable] == approx(best, abs=1e-9)
    else:
        with pytest.raises(tdgui.InputError, match="not finite"):
            solve(text)
