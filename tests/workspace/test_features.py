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
