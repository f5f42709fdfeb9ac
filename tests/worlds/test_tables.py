"""An MDP given as a CSV file, as Gymnasium's P, or as arrays."""

import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from support import same_bits

import tdgui
from tdgui.exact import values
from tdgui.settings import limits
from tdgui.worlds.mdp.storing import parse_mdp

HEADER = "state,action,next_state,probability,reward\n"
ROBOT = HEADER + (
    "high,search,high,0.8,2\nhigh,search,low,0.2,2\nhigh,wait,high,1,1\n"
    "low,search,low,0.6,2\nlow,search,high,0.4,-3\nlow,wait,low,1,1\nlow,recharge,high,1,0\n"
)
HIGH = 2 / (1 - 0.9 * 0.8 - 0.9 * 0.2 * 0.9)  # V* at γ = 0.9: search when high, and recharge when low
LOW = 0.9 * HIGH


def saved(text, name="mine.csv"):
    Path(name).write_bytes(text.encode())
    return name


def test_the_robot_is_solved_and_learned_by_name():
    answer = tdgui.solve(env=saved(ROBOT), gamma=0.9)
    low_search = 0.6 * (2 + 0.9 * LOW) + 0.4 * (-3 + 0.9 * HIGH)
    assert answer.q == approx(np.array([[HIGH, 1 + 0.9 * HIGH, -np.inf], [low_search, 1 + 0.9 * LOW, LOW]]))
    assert answer.world.action_names == ["search", "wait", "recharge"]
    assert answer.world.buckets.name(1) == "state low"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffThe robot\r\n\r\n" + ROBOT.replace(",", ";").replace("0.", "0,").replace("\n", "\r\n") + ";;;;\r\n",
        ROBOT.replace("0.8", "4/5").replace("0.2", "20%").replace("-3", "−3").replace(",", "\t"),
        ROBOT.replace(HEADER, "s, a, s′, p(s'|s,a), Reward (r)\n").replace("0.6", '"0,6"'),
        ROBOT.replace("high,search,low", ",,low").replace("low,wait", ",wait") + "# a comment\nFrom chapter 3\n",
        "".join(f"| {line.replace(',', ' | ')} |\n" for line in ROBOT.replace("d\n", "d\n--,--,--,--,--\n").split()),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(ROBOT.split())),
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(text):
    theirs = parse_mdp(Path(saved(text)).read_text(encoding="utf-8-sig"))
    assert theirs.model.same_as(parse_mdp(ROBOT).model) and theirs[1:] == parse_mdp(ROBOT)[1:]


def test_numbers_keep_their_values_and_a_state_with_no_rows_ends_the_episode():
    mdp = parse_mdp(HEADER + "3,1,1,0.333,0\n3,1,3,0.333,0\n3,1,end,0.333,6\n1,0,3.0,1,0\n")
    assert mdp.state_names == ("0", "1", "2", "3", "end") and mdp.model.start.argmax() == 3
    assert mdp.model.outcomes(3, 1).terminated.tolist() == [False, False, True]
    assert mdp.model.outcomes(3, 1).chance == approx([1 / 3] * 3, rel=1e-12)
    assert parse_mdp(HEADER + "1,-1,-1,1,0\n1,1,2,1,0\n")[1:] == (("1", "-1", "2"), ("-1", "1"))


@pytest.mark.parametrize(
    ("start", "chances"), [("low", [0, 1]), (["low", "high"], [0.5, 0.5]), ({"high": 0.25, "low": 0.75}, [0.25, 0.75])]
)
def test_the_start_is_an_option(start, chances):
    answer = tdgui.solve(env=saved(ROBOT), env_options={"start": start}, max_steps=1)
    assert answer.best_return == approx(np.dot(chances, [2, 1]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.4,", "0.3,", r"line 5: .*'search' in state 'low' sum to 0.9, not 1. They are on lines 5, 6"),
        ("0.4,", "0.399,", "sum to 0.999"),
        ("0.4,", "-0.4,", "line 6: the probability -0.4 should be from 0 to 1"),
        ("0.4,", "0,4,", "line 6: this row has more cells"),
        ("-3", "lots", "line 6: the reward 'lots' is not a finite number"),
        ("-3", "", "line 6: the reward is missing"),
        ("wait,low", "wait,", "line 7: the next_state is missing"),
        ("probability", "weight", "line 1: the header has no probability column"),
        ("reward", "reward,terminted", "Did you mean 'terminated'"),
        (ROBOT, HEADER, "has no rows"),
        (ROBOT, HEADER + 'a,go,b,1,"1,000"', "line 2: .*decimal mark or a thousands separator"),
    ],
)
def test_a_fault_names_the_file_and_the_row(old, new, message):
    with pytest.raises(tdgui.InputError, match=rf"mine\.csv: .*{message}"):
        tdgui.Run(saved(ROBOT.replace(old, new)))


def test_faults_in_data_name_their_place():
    for env, options, message in [
        ({"a": {"go": [(0.5, "b", 0, False)]}}, {}, r"P\['a'\]\['go'\]: .*sum to 0.5"),
        ({0: {0: [0.5]}}, {}, r"P\[0\]\[0\] is \[0.5\]"),
        ((np.ones((1, 2, 2)), np.zeros((2, 1))), {}, r"T\[0, 0\].*sum to 2"),
        ((np.full((3, 2, 2), 0.5), np.zeros((3, 2))), {}, r"R is shaped \(3, 2\)"),
        (saved(ROBOT), {"start": "lo"}, "no state 'lo'. Did you mean 'low'"),
    ]:
        with pytest.raises(tdgui.InputError, match=message):
            tdgui.Run(env=env, env_options=options)


def test_a_slip_in_a_name_is_pointed_out(caplog):
    tdgui.Run(saved(ROBOT.replace("search,high,0.4", "search,hihg,0.4")))
    assert "'hihg' has no rows, so it is terminal. Did you mean 'high'?" in caplog.text
    tdgui.Run(saved(ROBOT.replace("low,wait", "low,Wait")))
    assert "'wait' and 'Wait' are taken as two actions" in caplog.text


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'ab01,,,\n\n";./-% \x00', "a,b,a,1,0\n", "1e999"]), max_size=20).map("".join))
def test_any_text_is_a_sound_model_or_a_clear_error(text):
    try:
        model = parse_mdp(HEADER + text).model
    except tdgui.InputError:
        return
    assert model.is_sound


def test_p_trains_as_its_environment_does():
    ours = tdgui.train(env=gymnasium.make("FrozenLake-v1").unwrapped.P, max_steps=100)
    assert same_bits(ours, tdgui.train(env="FrozenLake-v1"))


def random_arrays(states, density, seed):
    rng = np.random.default_rng(seed)
    weights = rng.random((4, states, states)) ** 4 * (rng.random((4, states, states)) < density) + np.eye(states) / 100
    return weights / weights.sum(axis=2, keepdims=True), rng.normal(size=(states, 4))


@pytest.mark.parametrize(("states", "density", "gamma"), [(5, 0.2, 0.9), (12, 0.1, 0.999), (60, 1, 0.9999)])
def test_arrays_are_solved_as_a_linear_system_would(states, density, gamma):
    t, r = random_arrays(states, density, seed=states)
    answer = tdgui.solve(env=([sparse.csr_array(each) for each in t], r), gamma=gamma)
    rows = np.arange(states)
    best = answer.q.argmax(axis=1)
    v = np.linalg.solve(np.eye(states) - gamma * t[best, rows], r[rows, best])
    assert answer.q == approx(r + gamma * (t @ v).T, rel=1e-9)


def test_a_long_corridor_is_solved_without_a_sweep_for_each_state(monkeypatch):
    monkeypatch.setattr(values, "SLOW", 0)
    monkeypatch.setattr(values, "WORK", 2000 * 4000)  # a fifth of what plain sweeps need
    table = {s: {0: [(0.55, s + 1, -1), (0.45, max(s - 1, 0), -1)], 1: [(1.0, 0, -1)]} for s in range(1500)}
    waits = 10 - (10 - 1 / 0.55) * (0.45 / 0.55) ** np.arange(1500)  # the mean time to gain each further state
    answer = tdgui.solve(env=table, gamma=1)
    assert answer.v[:-1] == approx(-waits[::-1].cumsum()[::-1], rel=1e-9)


def test_an_absorbing_state_in_arrays_is_terminal():
    chain = np.array([[[0, 1, 0], [0, 0, 1], [0, 0, 1]]] * 4)
    assert (tdgui.train(env=(chain, [1, 2, 0]), episodes=3).returns == 3).all()


def test_many_outcomes_are_sampled_by_their_chances_and_stored_once():
    chances = np.arange(1, 201) / np.arange(1, 201).sum()
    hub = [(chance, state, state, True) for state, chance in enumerate(chances, 1)]
    run = tdgui.train(env={0: dict.fromkeys(range(4), hub)}, episodes=100_000)
    counts = np.bincount(run.returns.astype(int))[1:]
    assert np.abs((counts - 100_000 * chances) / np.sqrt(100_000 * chances)).max() < 4.5
    assert run.world.dynamics.data.outcomes.size == 4 * 200 + 4 * 200


def test_a_run_stands_alone_whatever_the_size_of_its_table(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 10_000)  # which the packed table is over
    t, r = random_arrays(40, 1, seed=0)
    rows = "".join(f"s{s},a{a},s{n},{p},{r[s, a]}\n" for (a, s, n), p in np.ndenumerate(t))
    run = tdgui.Run(saved(HEADER + rows), steps=2000).train(steps=500)
    Path("mine.csv").unlink()
    run.save("run.tdrun")
    run.export("run.toml")
    assert same_bits(tdgui.load("run.tdrun").train(), tdgui.train("run.toml"))
    assert same_bits(run.train(), tdgui.train(env=(t, r), steps=2000))
    assert tdgui.load("run.tdrun").world.buckets.name(39) == "state s39"
    run.export("player.py")
    assert runpy.run_path("player.py")["play"](5) == approx(run.evaluate().mean, abs=60)  # four standard errors
