"""The task that runs, is evaluated and goes to a worker is the one that was given."""

import gc
import pickle
import random
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TransformReward
from support import python, same_bits

import tdgui
from tdgui.settings import Settings
from tdgui.worlds.catalogue import make_world

LAYOUT = """
import os, random, threading
import gymnasium
import numpy as np

class Doors(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(1)
    action_space = gymnasium.spaces.Discrete(1)

    def __init__(self):
        self.prize = {}

    def reset(self, seed=None, options=None):
        return 0, dict()

    def step(self, action):
        return 0, self.prize, True, False, dict()

    def close(self):
        with open("closed", "a") as file:
            file.write("x")
"""
SHARED = np.random.default_rng()


class Lottery(gymnasium.Env):
    observation_space = Discrete(1)
    action_space = Discrete(2)

    def __init__(self, source):
        self.source = source
        self.rng = np.random.default_rng()
        self.twister = random.Random()

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        draws = {
            "random": random.random,
            "np.random": np.random.randn,
            "own": self.rng.random,
            "twister": self.twister.random,
            "module": SHARED.random,
            "np_random": self.np_random.random,
            "space": self.action_space.sample,
        }
        return 0, draws[self.source](), False, False, {}


@pytest.fixture
def register():
    before = dict(gymnasium.registry)

    def register(entry, **options):
        gymnasium.registry.pop("Mine-v0", None)
        gymnasium.register("Mine-v0", f"gymnasium.envs.toy_text.{entry}", max_episode_steps=100, kwargs=options)

    yield register
    gymnasium.registry.clear()
    gymnasium.registry.update(before)


@pytest.mark.parametrize("more", ["", "; self.lines = (line for line in 'ab')", "; self.lock = threading.Lock()"])
def test_a_drawn_layout_is_the_same_in_every_copy(more):
    Path("doors.py").write_text(LAYOUT.format("random.SystemRandom().randrange(10**9)" + more))
    run = tdgui.train(env="doors.py", episodes=2)
    alike = make_world(Settings(env="doors.py"), like=run.world)
    copies = [run.world.fresh(), pickle.loads(pickle.dumps(run.world)), alike]
    assert {run.evaluate().mean, *(world.env.prize for world in copies)} == {run.returns[0]}


@pytest.mark.parametrize("draw", ["random.random()", "np.random.default_rng().random()", "self.np_random.random()"])
def test_a_drawn_layout_is_the_same_when_the_file_is_used_again(draw):
    Path("doors.py").write_text(LAYOUT.format(draw))
    assert len({tdgui.Run(env="doors.py", seed=seed).step().reward for seed in range(3)}) == 1


@pytest.mark.parametrize("source", ["random", "np.random", "own", "twister", "module", "np_random", "space"])
def test_any_generator_gives_one_run_per_seed_and_is_left_as_it_was(source):
    def states():
        return pickle.dumps((random.getstate(), np.random.get_state(), SHARED.bit_generator.state))

    before = states()
    whole = tdgui.train(env=Lottery(source), seed=7, max_steps=10, steps=35)
    whole.evaluate(2)
    assert states() == before
    stepped = tdgui.Run(env=Lottery(source), seed=7, max_steps=10)
    for _ in range(35):
        stepped.step()
        random.random(), np.random.randn(), SHARED.random()
    assert same_bits(stepped, whole)
    stepped.back(13)
    stepped.save("half.tdrun")
    resumed = tdgui.load("half.tdrun", env=Lottery(source))
    assert same_bits(resumed.train(steps=13), whole)
    assert not same_bits(tdgui.train(env=Lottery(source), seed=8, max_steps=10, steps=35), whole)


def test_an_id_means_what_it_is_registered_as_now(register):
    register("frozen_lake:FrozenLakeEnv", is_slippery=False)
    assert tdgui.solve(env="Mine-v0").best_return == 1
    register("frozen_lake:FrozenLakeEnv", is_slippery=True)
    assert tdgui.solve(env="Mine-v0").best_return == pytest.approx(0.744, abs=1e-3)
    register("taxi:TaxiEnv", fickle_passenger=True)
    world = tdgui.train(env="Mine-v0", steps=50).world
    assert world.in_python and world.model is None and world.limit == 100


def test_another_process_gets_the_callers_task_without_its_files(register):
    Path("mine").mkdir()
    Path("mine/prizes.py").write_text("def prize():\n    return 5")
    source = LAYOUT.format(0).replace("return 0, self.prize", "return 0, prizes.prize()")
    Path("mine/env.py").write_text("import prizes" + source)
    drawn = gymnasium.make("FrozenLake-v1", desc=["SG"], reward_schedule=(3, 0, 0), render_mode="rgb_array")
    drawn.reset()
    drawn.render()
    register("frozen_lake:FrozenLakeEnv", desc=["SG"], is_slippery=False)
    tasks = ["mine/env.py", TransformReward(drawn, lambda reward: 2 * reward), "Mine-v0"]
    Path("worlds").write_bytes(pickle.dumps([tdgui.Run(env=task).world for task in tasks]))
    Path("mine").rename("gone")
    Path("prizes.py").write_text("def prize():\n    return -1")
    code = """
import pickle
file, wrapped, registered = pickle.load(open("worlds", "rb"))
wrapped.env.reset(seed=0)
print(file.fresh().env.step(0)[1], sum(wrapped.env.step(2)[1] for _ in range(99)), registered.model.reward.max())
"""
    assert python("-c", code).stdout.split() == ["5", "6", "1.0"]


def test_max_steps_overrides_an_objects_time_limit_and_leaves_it_as_it_was():
    car = gymnasium.make("MountainCar-v0")
    run = tdgui.train(env=car, max_steps=300, episodes=1)
    assert (run.lengths[0], run.evaluate(1).length, car._max_episode_steps) == (300, 300, 200)


@pytest.mark.parametrize("setting", [{"action_mask": True}, {"action_buckets": 3}, {"bucket_rule": "nearest"}])
def test_a_setting_that_has_no_effect_is_named(setting, caplog):
    tdgui.Run(env="FrozenLake-v1", **setting)
    assert f"{next(iter(setting))} has no effect" in caplog.text


def test_shaping_that_reads_the_environment_reads_the_copy():
    cliff = gymnasium.make("CliffWalking-v1")
    shaped = TransformReward(cliff, lambda reward: cliff.unwrapped.s)
    upward = tdgui.Run(env=shaped, max_steps=2, initial_q=[[1, 0, 0, 0]] * 48)
    assert upward.evaluate().mean == 24 + 12


def test_an_object_that_has_been_drawn_is_evaluated_and_its_copy_draws():
    pole = gymnasium.make("CartPole-v1", render_mode="rgb_array")
    pole.reset()
    pole.render()
    run = tdgui.train(env=pole, episodes=2)
    assert run.evaluate(3).mean > 5 and run.world.twin().env.render().shape == (400, 600, 3)


def test_an_object_that_cannot_be_copied_trains_and_the_part_is_named():
    env = Lottery("random")
    env.lock = threading.Lock()
    env.lines = (line for line in "ab")
    with pytest.raises(tdgui.InputError, match=r"self\.lines cannot be copied"):
        tdgui.train(env=env, steps=5).evaluate()


def test_what_we_make_is_closed_and_what_we_are_given_is_not():
    Path("doors.py").write_text(LAYOUT.format(1))
    tdgui.train(env="doors.py", episodes=2).evaluate()
    gc.collect()
    assert Path("closed").read_text() == "xx"  # the one that was trained on, and its copy

    class Marked(gymnasium.Wrapper):
        closed = False

        def close(self):
            self.closed = True
            super().close()

    lake = Marked(gymnasium.make("FrozenLake-v1", render_mode="rgb_array"))
    lake.reset()
    lake.render()
    run = tdgui.train(env=lake, episodes=2)
    copy = run.world.twin().env
    del run
    gc.collect()
    assert copy.closed and not lake.closed and pygame.display.get_init()


def test_a_copy_neither_writes_to_an_open_log_nor_closes_it():
    class Logging(Lottery):
        def step(self, action):
            self.log.write("x")
            return super().step(action)

        def close(self):
            self.log.close()

    env = Logging("random")
    with Path("log").open("w") as env.log:
        run = tdgui.train(env=env, steps=2, max_steps=5)
        run.evaluate(1)
        run.train(steps=1)
        gc.collect()
        run.train(steps=1)
    assert Path("log").read_text() == "xxxx"
