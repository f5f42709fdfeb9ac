"""When an environment's table may stand for the environment."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.spaces import Discrete

import tdgui


class Corridor(gymnasium.Env):
    """Its own table says: action 1 moves on half of the time, and the end pays 1. `step` may do otherwise."""

    action_space = Discrete(2)

    def __init__(self, cells=4, moves=0.5, prize=1.0, cut_at=None, starts=(0,)):
        self.cells = cells
        self.moves = moves
        self.prize = prize
        self.cut_at = cut_at
        self.observation_space = Discrete(cells + 1)
        self.initial_state_distrib = np.bincount(starts, minlength=cells + 1) / len(starts)
        self.P = {
            s: {
                0: [(1.0, 0, 0.0, False)],
                1: [(0.5, s, 0.0, False), (0.5, min(s + 1, cells), float(s + 1 == cells), s + 1 == cells)],
            }
            for s in range(cells + 1)
        }

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.s = 0
        self.t = 0
        return 0, {}

    def step(self, action):
        self.t += 1
        self.s = self.s + int(self.np_random.random() < self.moves) if action else 0
        there = self.s == self.cells
        return self.s, self.prize * there, there, self.t == self.cut_at, {}


class Hurried(FrozenLakeEnv):
    def reset(self, **options):
        self.t = 0
        return super().reset(**options)

    def step(self, action):
        self.t += 1
        state, reward, terminated, _, info = super().step(action)
        return state, reward, terminated, self.t >= 20, info


class StartsElsewhere(FrozenLakeEnv):
    def reset(self, **options):
        super().reset(**options)
        self.s = 14
        return self.s, {}


class Generous(FrozenLakeEnv):
    """It departs from its table only at the goal, which random steps do not reach."""

    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, 2 * reward, *rest


class Dry(FrozenLakeEnv):
    def __init__(self):
        super().__init__(is_slippery=False)


def onward(env, **settings):
    """A run that always takes action 1."""
    return tdgui.Run(env=env, initial_q=[[0, 1]] * (env.cells + 1), epsilon=0, alpha=1e-9, **settings)


def test_an_inherited_table_says_nothing_of_an_overridden_step():
    found = tdgui.Run(env=Hurried(), initial_q=tdgui.solve(env="FrozenLake-v1").q).evaluate(1000)
    within_20_steps = tdgui.Run(env="FrozenLake-v1", max_steps=20, initial_q=tdgui.solve(env="FrozenLake-v1").q)
    assert not found.exact
    assert found.mean == pytest.approx(within_20_steps.evaluate().mean, abs=4 * found.standard_error)


def patched(layer):
    env = gymnasium.make("FrozenLake-v1")
    target = layer(env)
    step = target.step
    target.step = lambda action: step(action)
    return env


def fickle():
    env = gymnasium.make("Taxi-v4")
    env.unwrapped.fickle_passenger = True
    return env


@pytest.mark.parametrize(
    "make",
    [
        StartsElsewhere,
        lambda: Generous(map_name="8x8"),
        lambda: patched(lambda env: env),
        lambda: patched(lambda env: env.unwrapped),
        fickle,
    ],
)
def test_a_table_is_not_trusted_when_other_code_comes_between_it_and_step(make):
    with pytest.raises(tdgui.InputError, match="no complete model"):
        tdgui.solve(env=make())


def test_a_shipped_class_that_was_patched_runs_as_patched(monkeypatch):
    assert not tdgui.Run(env="FrozenLake-v1").world.in_python
    monkeypatch.setattr(FrozenLakeEnv, "step", lambda self, action: (0, 3.0, True, False, {}))
    assert tdgui.Run(env="FrozenLake-v1").evaluate().mean == 3


def test_a_table_that_is_kept_to_stays_trusted_however_often_the_run_goes_back():
    assert tdgui.solve(env=Dry()).best_return == 1
    run = onward(Corridor()).train(steps=20_000)
    short = onward(Corridor()).train(steps=9)
    for _ in range(80):
        short.go_to(step=0)
        short.go_to(step=9)
    assert run.evaluate().exact and short.evaluate().exact
    assert run.evaluate().length == pytest.approx(8)


@pytest.mark.parametrize(
    "differences",
    [{"cells": 400, "prize": 2.0}, {"cells": 400, "cut_at": 600}, {"cells": 2, "moves": 0.6}],
    ids=["reward", "cut-off", "chances"],
)
def test_a_real_step_that_the_table_rules_out_withdraws_it(differences):
    run = onward(Corridor(**differences), max_steps=2000)
    twin = run.world.twin()
    assert run.world.model is not None  # the trial steps are too few to show it
    run.train(steps=10_000)
    assert run.world.model is None and twin.model is None and not run.evaluate(2).exact


def test_a_start_that_never_comes_withdraws_the_table():
    assert not onward(Corridor(starts=(0, 3))).train(episodes=100).evaluate().exact


def test_an_edited_table_is_read_again():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    run = tdgui.Run(env=env, initial_q=tdgui.solve(env=env).q)
    assert run.evaluate().mean == 1
    env.unwrapped.P[14][2] = [(1.0, 15, 5.0, True)]
    assert (run.evaluate().mean, run.evaluate().exact) == (5, True)
