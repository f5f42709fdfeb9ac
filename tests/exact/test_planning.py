"""`solve(...).history`, against the book and against sweeps written with dense arrays."""

import csv
import json

import gymnasium
import numpy as np
import pytest

import tdgui
from tdgui.cli import main
from tdgui.exact import history

GRID = {"env": "tdgui/Gridworld4x4-v0", "gamma": 1}
LAKE = {"env": "FrozenLake-v1", "gamma": 0.9}
STEPS_TO_A_CORNER = [0, 1, 2, 3, 1, 2, 3, 2, 2, 3, 2, 1, 3, 2, 1, 0]


def dense(name):
    """Expected rewards (S, A), and the chances (S, A, S′) of the transitions that do not end the episode."""
    table = gymnasium.make(name).unwrapped.P
    rewards = np.zeros((len(table), len(table[0])))
    onward = np.zeros((*rewards.shape, len(table)))
    for state, action in np.ndindex(rewards.shape):
        for chance, after, reward, ended in table[state][action]:
            rewards[state, action] += chance * reward
            onward[state, action, after] += chance * (not ended)
    return rewards, onward


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("method", ["value-iteration", "policy-evaluation"])
@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1"])
def test_each_sweep_is_the_books(name, method, in_place):
    rewards, onward = dense(name)
    answer = tdgui.solve(env=name, gamma=0.9, method=method, in_place=in_place)
    values = np.zeros(len(rewards))
    for swept in answer.history[:20]:
        read = values if in_place else values.copy()
        for state in range(len(values)):
            q = rewards[state] + 0.9 * onward[state] @ read
            values[state] = q.max() if method == "value-iteration" else q.mean()
        assert swept == pytest.approx(values)
    assert answer.history[-1] == pytest.approx(answer.v, abs=1e-7)
    assert answer.sweeps == len(answer.history)


@pytest.mark.parametrize(
    ("method", "first_row"),
    [
        ("policy-evaluation", [3.309, 8.789, 4.428, 5.322, 1.492]),
        ("value-iteration", [21.978, 24.419, 21.978, 19.419, 17.478]),
        ("policy-iteration", [21.978, 24.419, 21.978, 19.419, 17.478]),
    ],
)
def test_figures_3_2_and_3_5(method, first_row):
    answer = tdgui.solve(env="tdgui/Gridworld5x5-v0", gamma=0.9, method=method)
    assert answer.history[-1][:5] == pytest.approx(first_row, abs=1e-3)


def test_figure_4_1():
    answer = tdgui.solve(**GRID, policy="random")
    first_rows = answer.history[[0, 1, 2, 9, -1], :4]
    book = [[0, -1, -1, -1], [0, -1.7, -2, -2], [0, -2.4, -2.9, -3], [0, -6.1, -8.4, -9], [0, -14, -20, -22]]
    assert first_rows == pytest.approx(np.array(book), abs=0.051)
    optimal = tdgui.solve(**GRID).optimal
    assert not (answer.policies[2] > 0)[~optimal].any()  # greedy is optimal from the third sweep on
    assert (answer.policies[1] > 0)[~optimal].any()


def test_figure_4_2():
    none_moved = np.eye(11)[[5] * 441]
    answer = tdgui.solve(
        env="tdgui/CarRental-v0", gamma=0.9, method="policy-iteration", policy=none_moved, tolerance=1e-5
    )
    assert len(answer.history) == 5  # four improvements
    assert answer.history[-1][[0, -1]] == pytest.approx([421.414, 636.990], abs=1e-3)


def test_figure_4_3():
    answer = tdgui.solve(env="tdgui/Gambler-v0", gamma=1, method="value-iteration")
    assert answer.history[0][[49, 50, 99]] == pytest.approx([0, 0.4, 0.4])
    assert answer.history[-1][[25, 50, 75, 99]] == pytest.approx([0.16, 0.4, 0.64, 0.9643], abs=5e-5)
    assert np.count_nonzero(answer.policies[-1][51]) > 1  # stakes tie


@pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])
def test_the_recycling_robot(method):
    answer = tdgui.solve(env="tdgui/RecyclingRobot-v0", gamma=0.9, method=method)
    assert answer.history[-1] == pytest.approx([16.949, 15.254], abs=5e-4)


def test_a_free_loop_can_mislead_sweeps_at_gamma_1(tmp_path):
    """Leaving a pays 1 and then costs 2, so it is best to stay for ever, for 0."""
    task = tmp_path / "loop.csv"
    leave = "state,action,next_state,probability,reward\na,leave,b,1,1\nb,leave,end,1,-2\n"
    task.write_text(leave + "a,stay,a,1,0\n")
    answer = tdgui.solve(env=task, gamma=1, method="value-iteration")
    with pytest.warns(RuntimeWarning, match="many solutions"):
        assert (answer.history[-1][0], answer.v[0]) == (1, 0)
    task.write_text(leave + "a,stay,c,1,0\nc,stay,a,1,0\n")
    with pytest.raises(tdgui.InputError, match="cycle"):
        len(tdgui.solve(env=task, gamma=1, method="value-iteration").history)


def test_policy_iteration_evaluates_each_policy_and_improves_on_it():
    rewards, onward = dense("FrozenLake-v1")
    always_left = np.eye(4)[[0] * 16]
    answer = tdgui.solve(**LAKE, method="policy-iteration", policy=always_left)
    assert (answer.policies[0] == always_left).all() and len(answer.history) > 2
    for policy, values in zip(answer.policies, answer.history, strict=True):
        moves = np.einsum("sa,sat->st", policy, onward)
        assert values == pytest.approx(np.linalg.solve(np.eye(16) - 0.9 * moves, (policy * rewards).sum(1)), abs=1e-9)
    for values, policy in zip(answer.history, answer.policies[1:], strict=False):
        q = rewards + 0.9 * onward @ values
        assert (policy * q).sum(axis=1) == pytest.approx(q.max(axis=1), abs=1e-8)
    assert answer.history[-1] == pytest.approx(tdgui.solve(**LAKE).v, abs=1e-9) == answer.v


@pytest.mark.parametrize("options", [{}, {"in_place": True}, {"in_place": True, "tolerance": 1e-3}])
def test_ties_do_not_make_the_policy_flip(options):
    answer = tdgui.solve(**GRID, method="policy-iteration", **options)
    assert len(answer.history) == 2
    assert (-answer.history[-1]).tolist() == STEPS_TO_A_CORNER


def test_a_first_policy_that_never_ends_is_random_where_it_is_stuck():
    answer = tdgui.solve(**GRID, method="policy-iteration", policy=np.eye(4)[[0] * 16])  # always up
    assert answer.history[0][[4, 8, 12]].tolist() == [-1, -2, -3]
    assert answer.policies[0][1].tolist() == [0.25] * 4 and "11 states" in answer.notes[0]
    assert (-answer.history[-1]).tolist() == STEPS_TO_A_CORNER
    with pytest.raises(tdgui.InputError, match="not finite"):
        tdgui.solve(**GRID, method="policy-evaluation", policy=np.eye(4)[[2] * 16])  # always down


def test_blackjacks_sweeps_differ_only_by_the_naturals():
    answer = tdgui.solve(env="Blackjack-v1", gamma=1, method="value-iteration")
    differing = np.flatnonzero(np.abs(answer.history[-1] - answer.v) > 1e-9)
    assert {answer.world.buckets.coordinates(state)[::2] for state in differing.tolist()} == {(21, 1)}
    assert len(answer.notes) == 1 and "natural" in answer.notes[0]


def test_a_masked_action_is_never_backed_up():
    answer = tdgui.solve(env="Taxi-v4", gamma=0.9, action_mask=True, method="policy-evaluation")
    assert answer.history[0].min() == -1  # a wrong pick-up would cost 10


def test_a_tolerance_stops_at_the_first_sweep_below_it():
    changes = np.abs(np.diff(tdgui.solve(**LAKE, tolerance=1e-3).history, axis=0)).max(axis=1)
    assert changes[-1] < 1e-3 <= changes[:-1].min()


def test_a_history_too_large_to_keep_is_replayed(monkeypatch):
    whole = tdgui.solve(env="FrozenLake-v1", gamma=0.99).history
    monkeypatch.setattr(history, "MOST_BYTES", 1000)
    replayed = tdgui.solve(env="FrozenLake-v1", gamma=0.99).history
    assert len(replayed.record.checkpoints) < len(replayed) / 2
    assert (np.array(replayed) == whole).all() and (replayed[-3] == whole[-3]).all()
    assert (np.array(replayed[9:2:-3]) == whole[9:2:-3]).all()


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"method": "value_iteration"}, "Did you mean 'value-iteration'"),
        ({"tolerance": 0}, "above 0"),
        ({"in_place": "no"}, "True or False"),
        ({"env": "CartPole-v1"}, "no complete model"),
    ],
)
def test_bad_input(given, said):
    with pytest.raises(tdgui.InputError, match=said):
        tdgui.solve(**LAKE | given)


def test_the_command_gives_the_same(capsys, tmp_path):
    sweeps, q = tmp_path / "sweeps.csv", tmp_path / "q.csv"
    flags = f"solve --env FrozenLake-v1 --gamma 0.9 --method policy-iteration --in-place --history {sweeps} --out {q}"
    assert main([*flags.split(), "--json"]) == 0
    answer = tdgui.solve(**LAKE, method="policy-iteration", in_place=True)
    assert json.loads(capsys.readouterr().out)["history"] == answer.history.tolist()
    rows = list(csv.reader(sweeps.read_text("utf-8-sig").splitlines()))
    assert np.array(rows[1:], float)[:, 1:].tolist() == answer.history.tolist()
    assert tdgui.solve(**LAKE, policy=str(q)).v == pytest.approx(answer.v)
    assert main(flags.split()) == 0
    assert f"settled at sweep {answer.sweeps}" in capsys.readouterr().out
