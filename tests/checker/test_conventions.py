"""Tables over buckets whose edges the file does not store."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pytest import approx

import tdgui

LOW = (-1.2, -0.07)
HIGH = (0.6, 0.07)
BUCKETS = {
    "equal widths": lambda x, low, high, n: min(int((x - low) / (high - low) * n), n - 1),
    "np.digitize(x, np.linspace(low, high, n))": lambda x, low, high, n: min(
        np.digitize(x, np.linspace(low, high, n)), n - 1
    ),
    "np.digitize(x, np.linspace(low, high, n)) - 1": lambda x, low, high, n: max(
        np.digitize(x, np.linspace(low, high, n)) - 1, 0
    ),
}
EQUAL, DIGITIZE, LESS_ONE = BUCKETS


def rocking(convention, counts):
    """A table that pushes the way that the car is moving, as the convention sees it."""
    table = np.zeros((*counts, 3))
    moving_right = BUCKETS[convention](1e-9, LOW[1], HIGH[1], counts[1])
    table[:, :moving_right, 0] = table[:, moving_right:, 2] = 1
    return table


def played(table, convention, episodes=25):
    env = gymnasium.make("MountainCar-v0")
    total = 0
    for episode in range(episodes):
        observation, _ = env.reset(seed=episode)
        over = False
        while not over:
            cell = tuple(map(BUCKETS[convention], observation, LOW, HIGH, table.shape))
            observation, reward, terminated, truncated, _ = env.step(table[cell].argmax())
            total += reward
            over = terminated or truncated
    return total / episodes


@pytest.mark.parametrize(("convention", "counts"), [(EQUAL, (6, 4)), (DIGITIZE, (6, 5)), (LESS_ONE, (6, 5))])
def test_a_table_earns_what_it_does_in_its_makers_own_loop(convention, counts):
    table = rocking(convention, counts)
    np.save("q.npy", table)
    report = tdgui.check("q.npy", env="MountainCar-v0")
    assert report.greedy_return == approx(played(table, convention), abs=3) and report.greedy_return > -130
    assert report.data()["convention"] == convention and convention in str(report)


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.transpose(1, 0, 2),
        lambda table: table.transpose(1, 0, 2).reshape(-1, 3),
    ],
    ids=["shaped", "flat"],
)
def test_axes_in_reverse_order_are_found(save):
    table = rocking(DIGITIZE, (5, 5))
    np.save("q.npy", save(table))
    report = tdgui.check("q.npy", env="MountainCar-v0")
    assert report.data()["axes_reversed"] and (report.run.q == table.reshape(-1, 3)).all()


def test_a_full_dict_of_pairs_shows_its_buckets():
    pairs = {((p, v), a): x for (p, v, a), x in np.ndenumerate(rocking(DIGITIZE, (6, 5)))}
    Path("q.pkl").write_bytes(pickle.dumps(pairs))
    data = tdgui.check("q.pkl", env="MountainCar-v0").data()
    assert (data["buckets"], data["convention"]) == ([6, 5], DIGITIZE)


def test_a_convention_is_ruled_out_by_training_in_buckets_that_it_cannot_reach():
    table = rocking(DIGITIZE, (6, 5))
    table[-1] = 0  # so the other rows were trained, the lowest position's among them
    np.save("q.npy", table)
    assert tdgui.check("q.npy", env="MountainCar-v0").data()["convention"] != DIGITIZE


def test_a_rule_that_is_given_is_kept_and_a_better_one_is_mentioned():
    np.save("q.npy", rocking(DIGITIZE, (6, 5)))
    report = tdgui.check("q.npy", env="MountainCar-v0", bucket_rule="equal")
    assert report.greedy_return < -150 and f"Read as {DIGITIZE}" in str(report)


@pytest.mark.parametrize("name", ["q.json", "q.csv"])
def test_stored_edges_are_never_second_guessed(name):
    tdgui.Run(env="MountainCar-v0", buckets=[6, 5], initial_q=rocking(DIGITIZE, (6, 5)).reshape(-1, 3)).export(name)
    report = tdgui.check(name, env="MountainCar-v0", buckets=[6, 5])
    assert report.greedy_return < -150 and "convention" not in report.data()
