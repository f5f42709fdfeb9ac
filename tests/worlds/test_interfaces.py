"""The ways in which people really write environments."""

import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from support import COIN_FILE, Scripted

import tdgui

GRID = """
class Grid{base}:
    def __init__(self):
        {declared}

    def reset(self):
        self.row = self.column = 0
        return {observation}

    def step(self, action):
        down, right = {move}
        self.row = min(max(self.row + down, 0), 2)
        self.column = min(max(self.column + right, 0), 3)
        done = (self.row, self.column) == (2, 3)
        return {observation}, {rest}
"""
USUAL = {
    "base": "",
    "declared": "self.n_actions = 4",
    "observation": "(self.row, self.column)",
    "move": "[(-1, 0), (0, 1), (1, 0), (0, -1)][action]",
    "rest": "-1, done, {}",
}
SPACES = "self.action_space = gym.spaces.Discrete(4); self.observation_space = gym.spaces."
BY_NAME = "dict(up=(-1, 0), right=(0, 1), down=(1, 0), left=(0, -1)).get(action, (0, 0))"
STYLES = {
    "old Gym": {"base": "(gym.Env)", "declared": SPACES + "Discrete(12)", "observation": "4 * self.row + self.column"},
    "a tuple for MultiDiscrete": {"base": "(gym.Env)", "declared": SPACES + "MultiDiscrete([3, 4])"},
    "a list for a Box": {"declared": SPACES + "Box(0, np.array([2, 3]))", "observation": "[self.row, self.column]"},
    "no spaces": {},
    "three values": {"rest": "-1, done"},
    "counts": {"declared": "self.nS, self.nA = 12, 4", "observation": "4 * self.row + self.column"},
    "a dict": {"observation": "dict(row=self.row, column=self.column)"},
    "named actions": {"declared": "self.actions = ['up', 'right', 'down', 'left']", "move": BY_NAME},
    "names, but numbers to step": {"declared": "self.action_space = ['u', 'r', 'd', 'l']"},
    "one-element arrays": {
        "declared": SPACES + "Discrete(12)",
        "observation": "np.array([4 * self.row + self.column])",
        "rest": "np.array([-1.0]), np.array([done]), {}",
    },
}
LEARN = {"episodes": 150, "alpha": 1, "gamma": 1}


def grid_file(name="grid.py", after="", **style):
    Path(name).write_text("import gymnasium as gym\nimport numpy as np\n" + GRID.format(**USUAL | style) + after)
    return name


class Echo(gymnasium.Env):
    """Shows what it was given, in turn."""

    def __init__(self, space, shown, actions=None):
        self.observation_space = space
        self.shown = shown
        self.action_space = actions or spaces.Discrete(2)
        self.taken = []

    def reset(self, seed=None, options=None):
        self.t = 0
        return np.array(self.shown[0]), {}

    def step(self, action):
        self.t += 1
        self.taken.append(action)
        return np.array(self.shown[self.t]), 0.0, self.t == len(self.shown) - 1, False, {}


@pytest.mark.parametrize("style", STYLES)
def test_a_gridworld_trains_however_it_is_written(style):
    run = tdgui.train(env=grid_file(**STYLES[style]), **LEARN)
    assert (run.q.shape, run.evaluate(3).mean) == ((12, 4), -5)
    run.back(7)


def test_an_old_time_limit_is_a_truncation_and_no_ending():
    def first_value(info):
        run = tdgui.Run(env=grid_file(rest=f"-1, True, {info}"), initial_q=10, alpha=1, gamma=1)
        return run.train(episodes=1).q.min()

    assert (first_value("{'TimeLimit.truncated': True}"), first_value("{}")) == (9, -1)


def test_an_old_interface_draws_itself():
    drawing = """
    metadata = {"render.modes": ["human", "rgb_array"]}

    def render(self, mode="human"):
        return np.zeros((3, 4, 3)) if mode == "rgb_array" else None
"""
    assert tdgui.Run(env=grid_file(after=drawing)).world.photograph().shape == (3, 4, 3)


def test_an_old_interface_works_through_gymnasium_make():
    file = grid_file(after="gym.register('Old-v0', Grid, max_episode_steps=9)", **STYLES["old Gym"])
    tdgui.Run(env=file)
    try:
        for env in ("Old-v0", gymnasium.make("Old-v0")):
            assert tdgui.train(env=env, episodes=20).lengths.max() == 9
    finally:
        del gymnasium.registry["Old-v0"]


def test_a_script_is_not_run_past_the_point_where_it_trains(caplog):
    Path("agent.py").write_text("def train(env):\n    open('trained', 'w')\n    env.step(0)")
    script = """
from agent import train

returns = []
train(Grid())
last = returns[-1]
input("Press Enter")
COST = -2
"""
    run = tdgui.train(env=grid_file(after=script, rest="COST, done"), **LEARN)
    assert run.evaluate(1).mean == -10 and not Path("trained").exists() and "That part is not run" in caplog.text


def test_a_script_may_only_make_its_environment():
    Path("lake.py").write_text("import gymnasium\nenv = gymnasium.make('FrozenLake-v1', is_slippery=False)")
    assert tdgui.solve(env="lake.py").best_return == 1


@pytest.mark.parametrize("line", ["from .costs import COST", "from ..game.costs import COST", "from costs import COST"])
def test_a_file_imports_its_own_neighbours_as_they_are_now(line):
    for folder, cost in (("one", -1), ("two", -2), ("two", -3)):
        Path(folder, "game").mkdir(parents=True, exist_ok=True)
        Path(folder, "__init__.py").touch()
        Path(folder, "game/__init__.py").touch()
        Path(folder, "game/costs.py").write_text(f"COST = {cost}")
        assert tdgui.Run(env=grid_file(f"{folder}/game/env.py", line, rest="COST, done")).step().reward == cost


def test_a_third_party_id_loads_by_its_package_and_the_message_says_so(monkeypatch):
    Path("mint.py").write_text(COIN_FILE + "gymnasium.register('Minted-v0', Coin, max_episode_steps=7)")
    monkeypatch.syspath_prepend(".")
    with pytest.raises(tdgui.InputError, match="package:Minted-v0"):
        tdgui.Run(env="Minted-v0")
    assert [tdgui.Run(env=name).world.limit for name in ("mint:Minted-v0", "mint:Minted")] == [7, 7]
    del gymnasium.registry["Minted-v0"], sys.modules["mint"]


def test_what_is_missing_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gym", None)
    with pytest.raises(tdgui.InputError, match="import gymnasium as gym"):
        tdgui.Run(env=grid_file(after="import gym"))
    with pytest.raises(tdgui.InputError, match=r"set self\.action_space"):
        tdgui.Run(env=grid_file(declared="pass"))


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((np.array([1, 2]), 0, False, False), r"observation = array\(\[1, 2\]\).* Discrete\(4\)"),
        ((None, 0, True, False), "observation = None"),
        (("end", 0, True, False), "observation = 'end'"),
        ((1, np.array([1.0, 2.0]), False, False), r"reward = array\(\[1\., 2\.\]\)"),
        ((1, None, False, False), "reward = None"),
        ((1, 0, None, False), "terminated = None"),
        ((1, True, -5), "done = -5"),
        ((1,), r"step returned \(1, \{\}\)"),
    ],
)
def test_a_bad_field_is_named_with_its_value(answer, said):
    with pytest.raises(tdgui.EnvError, match=said):
        tdgui.train(env=Scripted([answer]))


def test_a_missing_mask_is_named():
    with pytest.raises(tdgui.InputError, match=r'reset gave no info\["action_mask"\]'):
        tdgui.train(env=Scripted([]), action_mask=True)


@pytest.mark.parametrize(
    ("space", "count"),
    [
        (spaces.Box(0, 2, (1,), int), 3),
        (spaces.Box(-2, 1, (), int), 4),
        (spaces.Box(0, 1, (2,), int), 4),
        (spaces.MultiDiscrete([2, 2], start=[1, -1]), 4),
        (spaces.MultiBinary(2), 4),
        (spaces.Tuple([spaces.Discrete(2), spaces.MultiBinary(1)]), 4),
        (spaces.Dict(turn=spaces.Discrete(2), push=spaces.Box(0, 1, (1,), int)), 4),
    ],
)
def test_every_action_of_a_space_has_one_column(space, count):
    env = Echo(spaces.Discrete(2), [0, 1], space)
    run = tdgui.train(env=env, epsilon=1, episodes=200)
    assert len(set(run.world.action_names)) == len(set(map(repr, env.taken))) == run.q.shape[1] == count
    assert all(map(space.contains, env.taken)) and space.contains(run.act(0))


ROOMS = [[room] for room in range(30)]


@pytest.mark.parametrize(
    ("space", "settings", "rows"),
    [
        (spaces.Box(0, 29, (1,)), {}, 30),
        (spaces.Box(0, 5000, (1,), int), {}, 5001),
        (spaces.Box(-np.inf, np.inf, (1,)), {}, 30),
        (spaces.Box(0, 2**31 - 1, (1,), int), {}, 30),
        (spaces.Box(0, np.inf, (1,)), {"ranges": [(0, 29)]}, 30),
    ],
)
def test_whole_numbers_get_a_row_each_whatever_the_bounds(space, settings, rows):
    run = tdgui.train(env=Echo(space, ROOMS), episodes=1, **settings)
    assert len(run.q) == rows and [run.state_of(room) for room in ROOMS] == list(range(30))
    assert run.world.buckets.name(2) == "x 2"


def test_only_the_other_dimensions_are_cut_unless_buckets_say_otherwise():
    env = Echo(spaces.Box(0, 29, (2,)), [[room, room / 7] for room in range(30)])
    counts = [tdgui.Run(env=env, buckets=buckets).world.buckets.counts for buckets in (None, [4], [3, 4])]
    assert counts == [(30, 20), (30, 4), (3, 4)]


def test_a_whole_number_outside_its_box_is_named():
    with pytest.raises(tdgui.InputError, match=r"Dimension 0 \(x\) .* is 4, .* from 0 to 3"):
        tdgui.train(env=Echo(spaces.Box(0, 3, (1,), int), ROOMS))


def test_a_whole_number_beyond_what_trial_steps_showed_is_named_too():
    run = tdgui.Run(env=Echo(spaces.Box(0, np.inf, (1,)), ROOMS))
    with pytest.raises(tdgui.InputError, match=r"is 30, .* from 0 to 29\. Trial steps"):
        run.state_of([30])


def test_whole_numbers_that_are_too_many_for_a_table_are_cut_into_buckets():
    env = Echo(spaces.Box(0, 9000, (2,), int), [[0, 0], [9000, 9000]])
    assert tdgui.Run(env=env).world.buckets.counts == (20, 20)
