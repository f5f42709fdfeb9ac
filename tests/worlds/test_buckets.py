"""From a continuous observation to a row."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdgui


def along(count, low, high, **more):
    """A run that cuts only its first dimension, and a function that gives the row of a value in it."""
    run = tdgui.Run(env="MountainCar-v0", buckets=[count, 1], ranges=[(low, high), (-1, 1)], **more)
    return run, lambda x: run.state_of([x, 0])


def test_values_outside_fall_in_the_end_buckets():
    _, state_of = along(40, -1.2, 0.6)
    assert list(map(state_of, [0.6, 0.7, -1.3, np.inf])) == [39, 39, 0, 39]


@pytest.mark.parametrize(("rule", "buckets"), [("equal", [0, 0, 1, 3]), ("nearest", [0, 1, 1, 3])])
def test_a_positive_range(rule, buckets):
    _, state_of = along(4, 2, 4, bucket_rule=rule)
    assert list(map(state_of, [2, 2.4, 2.9, 4])) == buckets


@given(st.integers(1, 50), st.floats(-9, 9), st.floats(0.01, 9), st.integers(-200, 1200))
def test_both_rules_and_their_edges_follow_the_formulas(count, low, width, place):
    fraction = (place + 0.137) / 1000  # never on an edge
    for rule, bucket in (("equal", np.floor(count * fraction)), ("nearest", round((count - 1) * fraction))):
        run, state_of = along(count, low, low + width, bucket_rule=rule)
        x = low + fraction * width
        edges = run.world.buckets.dimensions[0].edges
        assert state_of(x) == np.clip(bucket, 0, count - 1) == np.digitize(x, edges)


def test_rows_are_row_major():
    run = tdgui.Run(env="CartPole-v1", buckets=[2, 3, 4, 5], ranges=[(0, 1)] * 4)
    assert run.state_of([0.9, 0.1, 0.6, 0.3]) == np.ravel_multi_index((1, 0, 2, 1), (2, 3, 4, 5))


@pytest.mark.parametrize("bad", [(-np.inf, np.inf), (-3.4e38, 3.4e38), (1, 1), (0, np.nan), (1,)])
def test_an_unusable_range_names_its_dimension(bad):
    with pytest.raises(tdgui.InputError, match=r"ranges.*dimension 1"):
        tdgui.Run(env="MountainCar-v0", ranges=[(0, 1), bad])


def test_a_nan_observation_names_its_dimension():
    with pytest.raises(tdgui.InputError, match=r"Dimension 2 \(angle\)"):
        tdgui.Run("cartpole").state_of([0, 0, np.nan, 0])


def test_the_tutorials_second_velocity_bucket_is_used():
    run = tdgui.train("tutorial-cartpole", buckets=(1, 2, 6, 12))
    assert run.visits.reshape(2, -1).sum(axis=1).min() > run.steps / 10
