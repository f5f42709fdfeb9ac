"""Grid maps: their text, and the transitions that they mean."""

import gc
import weakref
from collections import defaultdict
from pathlib import Path

import gymnasium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdgui
from tdgui.worlds.grids.boards import map_of
from tdgui.worlds.grids.model import grid_model
from tdgui.worlds.grids.text import parse_map

UP, RIGHT, DOWN, LEFT = range(4)


def grid(text, **more):
    return tdgui.Run(env="tdgui/Grid-v0", env_options={"map": text}, **more)


def table(text):
    return gymnasium.make("tdgui/Grid-v0", map=text).unwrapped.P


def test_each_kind_of_cell():
    p = table("step = -1\ngoal = 10\ntrap = -5\n1 = 3\n.H.\n1SG\n.C#")
    assert [p[4][action] for action in (UP, RIGHT, DOWN, LEFT)] == [
        [(1, 1, -6, True)],
        [(1, 5, 9, True)],
        [(1, 4, -101, False)],
        [(1, 3, 2, False)],
    ]
    assert table("S#G")[0][RIGHT] == [(1, 0, 0, False)]


def test_slip_goes_to_either_side():
    assert [outcome[:2] for outcome in table("slip = 0.2\n...\n.S.\n..G")[4][UP]] == [(0.1, 3), (0.8, 1), (0.1, 5)]


def test_wind_is_the_books():
    p = gymnasium.make("tdgui/Windy-v0").unwrapped.P
    wind = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
    for state in set(range(70)) - {37}:
        for action, (down, right) in enumerate([(-1, 0), (0, 1), (1, 0), (0, -1)]):
            row, column = divmod(state, 10)
            after = min(max(row + down - wind[column], 0), 6) * 10 + min(max(column + right, 0), 9)
            assert p[state][action] == [(1, after, -1, after == 37)]


@pytest.mark.parametrize(
    "text",
    ["SFF\nFHG", "sff\r\n\r\nfhg\r\n", '["SFF", "FHG"]', "desc = [\n  'SFF',\n  'FHG',\n]", "// mine\nS . .\n. H G"],
)
def test_a_lake_pastes_in_however_it_is_written(text):
    assert parse_map(text).rows == ("S..", ".HG")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("..G", "no start"),
        ("S..\n.G", "line 2 has 2 cells"),
        ("S.\n.?", r"line 2, cell 2: '\?'"),
        ("slipp = 0.1\nSG", "line 1.*Did you mean 'slip'"),
        ("slip = 2\nSG", "slip = 2"),
        ("step = much\nSG", "line 1: step = 'much'"),
        ("wind = 1\nSG", "each of the 2 columns"),
        ("S  G\n#  #", "line 1 has a blank cell"),
        ("goal = 1,000\nSG", "could mean two things"),
        ("S1G", "cell 1 with no reward"),
        ("S" + "." * 500, "limit of 500"),
    ],
)
def test_a_bad_map_names_the_file_and_the_place(text, message):
    Path("mine.map").write_text(text)
    with pytest.raises(tdgui.InputError, match=rf"mine\.map.*{message}"):
        tdgui.Run("mine.map")


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"SG.#HC1\n\n =-,9e", "slip", "wind", "step", "1 = 2\n", "\x00"]), max_size=25).map(
        "".join
    )
)
def test_any_text_is_a_map_that_round_trips_or_a_clear_error(text):
    try:
        parsed = parse_map(text)
    except tdgui.InputError:
        return
    assert parse_map(parsed.text()) == parsed
    assert grid_model(parsed).is_sound


def test_an_unreachable_goal_is_flagged():
    assert "No goal can be reached" in grid("S#G").diagnoses()[0]
    assert grid("S.G").diagnoses() == []


def test_editing_mid_run_keeps_the_table_and_the_agent_adapts():
    run = grid("step = -1\nS.G\n...", gamma=1, alpha=0.5).train(episodes=200)
    learned = run.q
    run.change(env_options={"map": "step = -1\nS#G\n..."})
    assert (run.q == learned).all() and run.evaluate().truncated == 1
    assert run.train(episodes=200).evaluate().mean == -4 + 1
    run.go_to(episode=199)
    assert run.evaluate().mean == -2 + 1


def outcomes_by_move(world):
    """For each state and action's name, the chance of each (next state, reward, terminated)."""
    found = defaultdict(float)
    for state, row in world.model.to_gymnasium().items():
        for action, outcomes in row.items():
            for chance, after, reward, terminated in outcomes if world.model.reachable[state] else ():
                found[state, world.action_names[action], after, round(reward, 12), terminated] += chance
    return dict(found)


@pytest.mark.parametrize(
    ("env", "options"),
    [
        ("FrozenLake-v1", {"reward_schedule": (10, -3, -0.01)}),
        ("FrozenLake8x8-v1", {"reward_schedule": (0, 1, 2), "is_slippery": False}),
        ("FrozenLake-v1", {"desc": ["SHS", "FFG"], "success_rate": 0.123456789}),
        ("FrozenLake-v1", {"desc": ["SG"], "success_rate": 0, "reward_schedule": (4, 5, 6)}),
        ("FrozenLake-v1", {"success_rate": 1}),
        ("CliffWalking-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
    ],
)
def test_a_lake_or_the_cliff_becomes_a_map_with_the_same_transitions(env, options):
    theirs = tdgui.Run(env=env, env_options=options).world
    ours = tdgui.Run(env="tdgui/Grid-v0", env_options={"map": map_of(theirs).text()}).world
    assert outcomes_by_move(ours) == pytest.approx(outcomes_by_move(theirs), rel=1e-12)
    assert (ours.model.start == theirs.model.start).all()


def test_large_maps_that_no_run_uses_are_let_go():
    def world(goal):
        text = f"goal = {goal}\nS" + "\n".join(["." * 399, *["." * 400] * 399])
        return weakref.ref(tdgui.Run(env="tdgui/Grid-v0", env_options={"map": text}).world)

    worlds = [world(goal) for goal in range(3)]
    gc.collect()
    assert [kept() is not None for kept in worlds] == [False, False, True]


@pytest.mark.parametrize("row", [[0.3, 0.7], [0.3, 0.69]], ids=["exact", "rounded"])
def test_probabilities_may_be_rounded_and_leave_out_the_ends(row):
    odds = row[0] / row[1]
    values = tdgui.solve(env="tdgui/RandomWalk-v0", policy=[[0, 0], *[row] * 5, [0, 0]], gamma=1).v
    assert values[3] == pytest.approx((1 - odds**3) / (1 - odds**6))  # the gambler's ruin
