"""The curves that are asked for by name, in studies and in runs, against runs that are stepped by hand."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import tdgui
from tdgui.charts.of_run import chart_of
from tdgui.charts.study import study_picture
from tdgui.errors import InputError
from tdgui.run.watching import Watched, history_of, reading_points
from tdgui.studies.figure import Figure

START = 36  # of the cliff: row 3, column 0


def by_hand(run, episodes, state, action):
    """After each episode: the state's value, and the action's share of that episode's choices there."""
    values, shares = [], []
    for _ in range(episodes):
        before = run.visits[state]
        chosen = run.train(episodes=1).visits[state] - before
        values.append(run.q[state].max())
        shares.append(chosen[action] / chosen.sum() if chosen.any() else np.nan)
    return np.array(values), np.array(shares)


def test_a_study_follows_a_state_and_an_action_and_keeps_its_bits():
    result = tdgui.study(
        "cliff", algorithm="q-learning", episodes=12, seeds=3, eval_every=5, state=[2, 1], action="right"
    )
    plain = tdgui.study("cliff", algorithm="q-learning", episodes=12, seeds=3, eval_every=5)
    assert np.array_equal(result.returns, plain.returns) and "state_value" not in plain.curves
    for seed in range(3):
        run = result.run(0, seed)
        values, shares = by_hand(run, 12, 25, 1)
        assert result.seed_curves(0, "state_value").values[seed] == approx(values)
        assert result.seed_curves(0, "state_error").values[seed] == approx((values + 11) ** 2)  # 11 steps from the goal
        assert result.seed_curves(0, "action_share").values[seed] == approx(shares, nan_ok=True)
        assert result.values(0, "action_share")[seed] == approx(run.visits[25, 1] / run.visits[25].sum())
    chart = study_picture(result, Figure(metric="state_value"))
    assert chart.level == ("true value", approx(-11)) and "state (2, 1)" in chart.note


def test_with_a_budget_in_steps_the_state_is_read_by_step_even_between_tests():
    result = tdgui.study("cliff", steps=1500, seeds=3, eval_every=2, figures=[{"metric": "state_value"}])
    curves = result.seed_curves(0, "state_value", width=500)
    assert curves.along == "step" and curves.x[-1] == 1500 and len(curves.x) == 3
    for seed in range(3):
        assert curves.values[seed] == approx([result.run(0, seed).train(steps=int(x)).v[START] for x in curves.x])
        finished = [result.run(0, seed).train(steps=steps).episodes for steps in (500, 1000, 1500)]
        assert result.seed_curves(0, "episodes", width=500).values[seed].tolist() == finished


def test_cumulative_reward_and_a_log_axis_need_nothing_more_stored():
    result = tdgui.study("cliff", episodes=300, seeds=2)
    returns = result.returns[0]
    assert result.curve(0, "cumulative_reward").y == approx(returns.cumsum(axis=1).mean(axis=0))
    line = study_picture(result, Figure(log_x=True, points=20)).series[0]
    assert line.x[:2].tolist() == [1, 2] and line.y[:2] == approx(returns[:, :2].mean(axis=0))
    first_of_the_last = round(2 * line.x[-1] - 300)
    assert line.y[-1] == approx(returns[:, first_of_the_last - 1 :].mean())


def test_a_run_has_the_same_curves():
    values, shares = by_hand(tdgui.Run("cliff"), 12, START, 0)
    run = tdgui.train("cliff", episodes=12)
    assert chart_of(run, "state_value").series[0].y == approx([0, *values])
    assert chart_of(run, "action_share", action="up", smoothing=1).series[0].y == approx(shares)
    assert chart_of(run, "cumulative_reward").series[0].y == approx(run.returns.cumsum())
    assert chart_of(run, "episodes").series[0].x[1:] == approx(run.lengths.cumsum())
    assert chart_of(run, "error").series[0].y[-1] == approx(run.truth().rms_error(run.q))


@pytest.mark.parametrize("length", [1, 999, 10**6, 10**9])
def test_readings_start_at_once_end_with_the_budget_and_are_never_many(length):
    points = reading_points(length)
    assert points[0] == 1 and points[-1] == length and (np.diff(points) > 0).all() and len(points) < 1100


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"state": 48}, "state"),
        ({"state": [4, 0]}, "row 0 to 3"),
        ({"state": "home"}, "no state of that name"),
        ({"action": "rihgt"}, "right"),
        ({"figures": [{"metric": "action_share"}]}, "needs an `action`"),
        ({"figures": [{"baseline": "nobody"}]}, "no configuration"),
        ({"figures": [{"font": "No Such Font"}]}, "font"),
        ({"figures": [{"log_x": True, "x_limits": [0, 1]}]}, "above 0"),
    ],
)
def test_what_cannot_be_shown_is_refused_before_training(keys, message):
    with pytest.raises(InputError, match=message):
        tdgui.study("cliff", **keys)


def test_a_folder_keeps_its_chosen_state_and_resumes_only_with_it():
    keys = {"episodes": 4, "seeds": 2, "out": "out", "action": "up"}
    first = tdgui.study("cliff", **keys)
    again = tdgui.study("cliff", **keys)
    for result in (again, tdgui.load_study("out")):
        assert result.curve(0, "action_share").y == approx(first.curve(0, "action_share").y)
    with pytest.raises(InputError, match="different study"):
        tdgui.study("cliff", **keys, state=3)


def test_a_history_that_is_slow_to_replay_still_reaches_the_end():
    run = tdgui.train("cliff", episodes=12)
    first, *_, last = history_of(run.timeline, Watched.of(run.timeline.start, None), seconds=0).readings
    assert (first.steps, last.steps, last.value) == (0, run.steps, run.v[START])


def test_a_larger_share_of_an_action_is_higher_and_not_better():
    result = tdgui.study("cliff", episodes=4, seeds=2, action="up", vary={"epsilon": [0.0, 1.0]})
    assert [result.ranking(metric)[0].verdict for metric in ("action_share", "return")] == ["highest", "best"]


@pytest.mark.parametrize("seeds", [1, 8])
def test_a_run_that_diverges_has_its_reward_curve_up_to_there(seeds):
    """Every step pays 1, so the total is the count of steps. The values grow until they are too large."""
    ring = {0: {0: [(1.0, 1, 1.0, False)]}, 1: {0: [(1.0, 0, 1.0, False)]}}
    Path("overshoots.py").write_text(
        "def learn(Q, state, action):\n    Q[state, action] = 1.05 * Q[state, action] + 1\n"
    )
    result = tdgui.study(env=ring, algorithm="overshoots.py", steps=100_000, seeds=seeds, evaluate=False)
    last_step = result.values(0, "total_reward")[0]
    curves = result.seed_curves(0, "total_reward")
    assert result.diverged[0] == seeds and 1000 < last_step < 10_000
    np.testing.assert_array_equal(curves.values[0], np.where(curves.x <= last_step, curves.x, np.nan))
