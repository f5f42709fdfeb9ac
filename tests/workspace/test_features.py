import gymnasium
import numpy as np
import pytest
from pytest import approx
from support import give

import tdgui

WALK = {"env": "tdgui/RandomWalk-v0", "algorithm": "td", "gamma": 1.0}


@pytest.mark.parametrize("jump", [2, 90])  # the function itself is tried on few outcomes, and the rule on many
def test_the_expected_update_reads_the_next_values_through_the_features(workspace, jump):
    run = tdgui.Run(**WALK | {"env_options": {"states": 300, "jump": jump}}, buckets=[10])
    run.weights = np.arange(10.0)
    values = run.v
    workspace.stage([run])
    expected = give(workspace, "step").expected
    assert expected.targets == approx(values[expected.outcomes.next])


def test_a_resized_grid_keeps_what_its_groups_have_learned(workspace):
    run = tdgui.Run(env="tdgui/Grid-v0", env_options={"map": "S...\n...G"}, buckets=[2, 1]).train(steps=200)
    learned = run.weights.copy()
    workspace.stage([run])
    frame = give(workspace, "apply", {"env_options": {"map": "S..\n..G"}})
    assert frame.world.shape[0] == 6
    assert learned.any() and frame.weights == approx(learned)


class Line(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 1, (1,), float)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0.3
        return np.array([self.place]), {}

    def step(self, action):
        self.place = min(max(self.place + 0.2 * action - 0.1, 0), 1)
        return np.array([self.place]), -1.0, self.place > 0.85, False, {}


def test_a_python_environment_is_driven_and_undone_on_tilings(workspace):
    workspace.stage([tdgui.Run(env=Line(), algorithm="q-learning", buckets=[4], tilings=4, alpha=1.0)])
    first = give(workspace, "drive", 1)
    assert first.step.trail.ravel() == approx([0.3, 0.4])
    assert first.weights[first.step.terms.indices, 1].tolist() == [-0.25] * 4
    assert give(workspace, "drive", 0).weights.sum() == approx(-2)
    assert (give(workspace, "back").weights == first.weights).all()


@pytest.mark.parametrize(("order", "episodes"), [(1, 100), (7, 4)])  # 10 million // (8**4 features × 500 steps) = 4
def test_the_greedy_curve_plays_few_episodes_where_features_are_many(workspace, order, episodes):
    workspace.stage([tdgui.Run(env="CartPole-v1", features=f"fourier {order}", alpha=1e-5, episodes=1)])
    frame = give(workspace, "play")
    assert frame.tests[1].episodes == episodes
