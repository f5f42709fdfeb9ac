"""Environments that users bring."""

import random
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation, TransformReward
from support import COIN_FILE, same_bits

import tdgui


class Showing(gymnasium.Env):
    """Shows samples of a space."""

    def __init__(self, space, actions=None):
        self.observation_space = space
        self.action_space = actions or spaces.Discrete(2)
        self.taken = []

    def reset(self, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        self.taken.append(action)
        self.last = self.observation_space.sample()
        return self.last, 1.0, False, False, {}


class Faulty(gymnasium.Wrapper):
    def __init__(self, error):
        super().__init__(gymnasium.make("FrozenLake-v1"))
        self.error = error
        self.calls = 0

    def step(self, action):
        self.calls += 1
        if self.calls == 50:
            raise self.error
        return super().step(action)


@pytest.mark.parametrize(
    ("space", "rows", "observation", "row"),
    [
        (spaces.Discrete(3, start=-1), 3, 1, 2),
        (spaces.MultiDiscrete([2, 3], start=[1, 0]), 6, [2, 1], 4),
        (spaces.MultiBinary(3), 8, [1, 0, 1], 5),
        (spaces.Box(0, 1, (1,)), 20, [0.52], 10),
        (spaces.Box(0, 4, (2,), int), 25, [4, 1], 21),
        (spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1, (1,))]), 40, (1, [0.0]), 20),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Tuple([spaces.MultiBinary(1)])), 4, {"b": ([0],), "a": 1}, 2),
    ],
)
def test_observation_spaces(space, rows, observation, row):
    env = Showing(space)
    run = tdgui.Run(env=env)
    assert (len(run.q), run.state_of(observation)) == (rows, row)
    assert all(run.step().next_state == run.state_of(env.last) for _ in range(30))


def test_unbounded_dimensions_get_ranges_from_a_seeded_rollout():
    def dimension():
        return tdgui.Run(env=Showing(spaces.Box(-np.inf, np.inf, (1,)))).world.buckets.dimensions[0]

    first = dimension()
    second = dimension()
    assert first == second and -6 < first.low < -2.5 and 2.5 < first.high < 6  # samples of a standard normal


def test_actions_reach_the_environment_as_it_wants_them():
    env = Showing(spaces.Discrete(1), spaces.Discrete(2, start=5))
    run = tdgui.train(env=env, steps=50, epsilon=1)
    assert set(env.taken) == {5, 6} and run.act(0) in (5, 6)
    pendulum = tdgui.train(env="Pendulum-v1", action_buckets=3, steps=50)
    assert [action.tolist() for action in pendulum.world.env_actions] == [[-2], [0], [2]]


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        (Showing(spaces.Text(3)), "Text"),
        (Showing(spaces.Box(0, 255, (84, 84))), "7,056 dimensions"),
        (Showing(spaces.Box(0, 1, (40,))), "over the limit"),
        (Showing(spaces.Discrete(2), spaces.Box(-1, 1, (2,))), "action space"),
        (object(), "gymnasium.Env"),
    ],
)
def test_anything_else_is_refused_with_the_reason(env, reason):
    with pytest.raises(tdgui.InputError, match=reason):
        tdgui.Run(env=env)


def test_wrappers_are_honoured_and_make_evaluation_sampled():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    run = tdgui.train(env=TransformReward(lake, lambda r: 7 * r), epsilon=0.5, episodes=1000)
    assert run.evaluate().mean == 7 and not run.evaluate().exact
    assert tdgui.Run(env=lake).evaluate().exact


def test_a_subclass_that_departs_from_its_table_is_not_taken_at_its_word():
    class Generous(type(gymnasium.make("FrozenLake-v1").unwrapped)):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, reward + 1, *rest

    assert not tdgui.Run(env=Generous()).evaluate().exact


@pytest.mark.parametrize(
    ("error", "raised"), [(ValueError("oops"), tdgui.EnvError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_an_exception_pauses_the_run_and_keeps_it(error, raised):
    run = tdgui.Run(env=Faulty(error), algorithm="sarsa", initial_q=1)
    with pytest.raises(raised):
        run.train(steps=100)
    assert run.steps == 49
    straight = tdgui.train(env=gymnasium.make("FrozenLake-v1"), algorithm="sarsa", initial_q=1, steps=100)
    assert same_bits(run.train(steps=51), straight)


def test_an_observation_outside_the_space_is_named():
    lake = gymnasium.make("FrozenLake-v1")
    with pytest.raises(tdgui.InputError, match=r"Dimension 0.* is 16"):
        tdgui.train(env=TransformObservation(lake, lambda s: s + 16, lake.observation_space))


def test_going_back_is_refused_when_the_environment_does_not_repeat_itself():
    noisy = TransformReward(gymnasium.make("CliffWalking-v1"), lambda r: r + random.SystemRandom().random())
    run = tdgui.train(env=noisy, steps=40)
    table = run.q
    with pytest.raises(tdgui.InputError, match="does not repeat"):
        run.back()
    assert run.steps == 40 and (run.q == table).all() and run.train(steps=5).steps == 45


def test_masks_come_from_info():
    run = tdgui.train(env=gymnasium.make("Taxi-v4"), action_mask=True, epsilon=1, steps=3000)
    allowed = tdgui.Run(env="Taxi-v4", action_mask=True).world.allowed
    assert not run.visits[~allowed].any()
    seen = run.visits.any(axis=1)
    assert list(run.history()) and (run.world.allowed[seen] == allowed[seen]).all()


def test_a_python_file_is_run_only_when_the_user_names_it():
    Path("coin.py").write_text(COIN_FILE + "open('ran', 'w').close()")
    run = tdgui.train(env="coin.py", episodes=200)
    assert run.evaluate().mean == 1
    run.save("coin.tdrun")
    run.export("coin.toml")
    run.export("coin.json")
    Path("study.toml").write_text('vary = { env = ["coin.py"] }')
    Path("module.toml").write_text('env = "coin:Coin-v0"')
    Path("ran").unlink()
    for use, name in [
        (tdgui.load, "coin.tdrun"),
        (tdgui.Run, "coin.toml"),
        (tdgui.Run, "module.toml"),
        (tdgui.check, "coin.json"),
        (tdgui.study, "study.toml"),
    ]:
        with pytest.raises(tdgui.InputError, match="runs Python code"):
            use(name)
    assert not Path("ran").exists()
    assert same_bits(tdgui.load("coin.tdrun", env="coin.py"), run)


def test_sarsa_can_be_driven_in_an_environment_that_does_not_repeat_itself():
    noisy = TransformReward(gymnasium.make("CliffWalking-v1"), lambda r: r + random.SystemRandom().random())
    run = tdgui.Run(env=noisy, algorithm="sarsa", initial_q=[[0, 10, 20, 30]] * 48, epsilon=0, alpha=1, gamma=1)
    first = run.step(action=0)
    assert run.step(action=1).next_state == 25 and run.q[36, 0] == first.reward + 10


def test_an_object_can_be_shared_with_other_runs_and_with_the_user():
    env = gymnasium.make("CliffWalking-v1")
    one = tdgui.Run(env=env)
    other = tdgui.Run(env=env, seed=1)
    for count in range(40):
        one.step()
        if count % 2:
            other.step()
        else:
            env.step(one.act(env.reset()[0]))
    assert same_bits(one, tdgui.train(env=gymnasium.make("CliffWalking-v1"), steps=40))


def test_evaluation_follows_changes_to_the_object():
    env = TransformReward(gymnasium.make("CliffWalking-v1"), lambda r: 1)
    run = tdgui.Run(env=env, max_steps=1)
    assert run.evaluate().mean == 1
    env.func = lambda r: 9
    assert run.evaluate().mean == 9


def test_a_failed_train_hands_over_its_run_and_names_the_place():
    with pytest.raises(tdgui.EnvError, match=r"ValueError at test_bridge\.py, line \d+: oops") as caught:
        tdgui.train(env=Faulty(ValueError("oops")))
    assert caught.value.run.steps == 49


def test_an_export_never_replaces_the_environments_source():
    Path("coin.py").write_text(COIN_FILE)
    with pytest.raises(tdgui.InputError, match="own source"):
        tdgui.Run("coin.py").export("coin.py")
