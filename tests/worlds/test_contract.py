"""What every world in the catalogue must do, and the compiled ones against Gymnasium's own."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx
from scipy import stats
from support import same_bits

import tdgui
from tdgui.worlds.camera import Camera
from tdgui.worlds.known import TASKS

OURS = [name for name in gymnasium.registry if name.startswith("tdgui/")]


@pytest.mark.parametrize("task", TASKS)
def test_contract(task):
    run = tdgui.Run(env=task, max_steps=30, epsilon=1)
    env = gymnasium.make(task)
    states, actions = run.q.shape
    assert len(set(run.world.action_names)) == actions == env.action_space.n
    observation, _ = env.reset(seed=0)
    assert 0 <= run.state_of(observation) < states
    assert env.action_space.contains(run.act(observation))
    previous = None
    for _ in range(300):
        expected = run.state
        step = run.step()
        assert step.state == expected and 0 <= step.next_state < states and np.isfinite(step.reward)
        assert previous is None or previous.terminated or previous.truncated or step.state == previous.next_state
        previous = step
    assert run.lengths.max() <= 30
    assert same_bits(run, tdgui.train(env=task, max_steps=30, epsilon=1, steps=300))
    frame = Camera(run.world).frame(step.next_state, run.learners.now.pose, step.action)
    if run.world.task.picture:
        assert frame.dtype == np.uint8 and frame.shape[2] == 3 and frame.std() > 0
    else:
        assert frame is None  # and never another task's

    run.save("run.tdrun")
    loaded = tdgui.load("run.tdrun")
    loaded.back(17)
    assert same_bits(loaded.train(steps=40), run.train(steps=23))
    assert pickle.loads(pickle.dumps(run.world)).shape == (states, actions)  # as it goes to a study's worker


@pytest.mark.parametrize("task", TASKS)
def test_a_description_fits_its_task(task):
    world = tdgui.Run(env=task).world
    described = world.task
    assert task in described.ids and not world.in_python
    assert {len(described.arrows), len(described.glyphs), len(described.actions)} <= {0, world.shape[1]}
    for name, field in described.option_fields.items():
        assert field.title and field.description
        if isinstance(field.default, int | float):  # its default can be given like any other value
            assert tdgui.Run(env=task, env_options={name: field.default}).world.shape == world.shape


def test_every_id_of_ours_is_described():
    assert set(OURS) <= TASKS.keys()


@pytest.mark.parametrize("task", OURS)
def test_our_environments_pass_gymnasiums_checks(task):
    env = gymnasium.make(task).unwrapped
    check_env(env)
    for row in getattr(env, "P", {}).values():
        assert all(sum(p for p, *_ in outcomes) == approx(1) for outcomes in row.values())


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("FrozenLake-v1", {"success_rate": 0.7, "desc": ["SFS", "FHG"]}),
        ("FrozenLake-v1", {"success_rate": 1.0}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {"is_rainy": True}),
    ],
)
def test_tables_are_sampled_as_p_says(task, options):
    table = gymnasium.make(task, **options).unwrapped.P
    run = tdgui.Run(env=task, env_options=options, epsilon=1)
    likeliest = 0
    expected = 0
    for _ in range(1000):
        step = run.step()
        chances = {}
        for chance, *outcome in table[step.state][step.action]:
            chances[tuple(outcome)] = chances.get(tuple(outcome), 0) + chance
        happened = step.next_state, step.reward, step.terminated
        assert chances[happened] > 0
        likeliest += happened == max(chances, key=chances.get)
        expected += max(chances.values())
    assert likeliest == approx(expected, abs=50)  # three standard deviations at the most


@pytest.mark.parametrize(
    ("task", "options", "preset"),
    [
        ("CartPole-v1", {}, None),
        ("CartPole-v1", {"sutton_barto_reward": True}, "tutorial-cartpole"),
        ("MountainCar-v0", {}, "mountaincar"),
        ("Acrobot-v1", {}, "acrobot"),
    ],
)
def test_physics_match_gymnasium_step_for_step(task, options, preset):
    run = tdgui.Run(preset, env=task, env_options=options)
    env = gymnasium.make(task, **options).unwrapped
    endings = 0
    run.train(episodes=0 if task == "CartPole-v1" else 3000)  # so that it reaches the goal sometimes
    for _ in range(700):
        env.reset(seed=0)
        env.state = np.array(run.learners.upcoming().pose[: len(env.state)])
        step = run.step()
        observation, reward, terminated, _, _ = env.step(step.action)
        assert run.learners.now.pose[: len(env.state)] == approx(env.state, abs=1e-11)
        assert (step.next_state, step.reward, step.terminated) == (run.state_of(observation), reward, terminated)
        endings += terminated
    assert endings


@pytest.mark.parametrize(
    ("task", "low", "high"), [("CartPole-v1", -0.05, 0.05), ("MountainCar-v0", -0.6, -0.4), ("Acrobot-v1", -0.1, 0.1)]
)
def test_starts_are_uniform_as_in_gymnasium(task, low, high):
    starts = [tdgui.Run(env=task, seed=seed).learners.upcoming().pose[0] for seed in range(300)]
    assert stats.kstest(starts, stats.uniform(low, high - low).cdf).pvalue > 0.001


@pytest.mark.parametrize("options", [{}, pytest.param({"sab": False, "natural": True}, marks=pytest.mark.thorough)])
def test_blackjack_deals_and_pays_as_gymnasium_does(options):
    shared = {"epsilon": 1, "gamma": 0, "alpha": {"kind": "visits"}}  # so Q is each pair's mean reward
    ours = tdgui.train(env="Blackjack-v1", env_options=options, episodes=2_000_000, **shared)
    theirs = tdgui.train(env=gymnasium.make("Blackjack-v1", **options), episodes=40_000, **shared)
    assert ours.q.shape == (704, 2) and ours.state_of((21, 10, 1)) == (21 * 11 + 10) * 2 + 1
    assert set(np.unique(ours.returns)) == set(np.unique(theirs.returns))
    seen = theirs.visits
    expected = ours.visits * (theirs.steps / ours.steps)
    assert not seen[expected == 0].any()
    assert stats.chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 0.001
    assert (np.abs(ours.q - theirs.q) * np.sqrt(seen)).max() < 4.5  # a reward's sd is at most about 1


def test_the_gamble_pays_noisy_rewards_and_offers_two_actions_at_first():
    run = tdgui.train(env="tdgui/MaximizationBias-v0", epsilon=1, episodes=40_000)
    left = run.returns[run.lengths == 2]
    assert len(left) == approx(20_000, abs=400)
    assert left.mean() == approx(-0.1, abs=0.03)
    assert left.std() == approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("old", "new"), [("FrozenLake-v0", "FrozenLake-v1"), ("Taxi-v3", "Taxi-v4"), ("CliffWalking-v0", "CliffWalking-v1")]
)
def test_old_ids_lead_to_the_current_one(old, new, caplog):
    assert tdgui.Run(env=old).settings.env == new
    assert f"{old} is now {new}" in caplog.text
