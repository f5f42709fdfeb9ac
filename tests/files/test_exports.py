"""Exports, used where tdgui cannot be imported."""

import csv
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from pytest import approx
from support import Scripted, python

import tdgui

WITHOUT_TDGUI = "import sys; sys.modules['tdgui'] = sys.modules['numba'] = None\n"
COURSE = """
import pickle, gymnasium, numpy as np
model = pickle.load(open("q-learning.pkl", "rb"))
options = {"map_name": model["map_name"], "is_slippery": model.get("slippery", True)} if "map_name" in model else {}
env, total = gymnasium.make(model["env_id"], **options), 0
for episode in range(2000):
    state = env.reset(seed=episode)[0]
    for _ in range(model["max_steps"]):
        state, reward, terminated, truncated, _ = env.step(int(np.argmax(model["qtable"][state])))
        total += reward
        if terminated or truncated:
            break
print(total / 2000)
"""


def test_csv_has_labels_and_full_precision():
    run = tdgui.train("taxi", episodes=300)
    run.export("q.csv")
    header, *rows = csv.reader(Path("q.csv").read_text().splitlines())
    assert header == ["state", "south", "north", "east", "west", "pick up", "drop off"]
    assert rows[1][0] == "1: row 0, column 0, passenger red, destination green"
    assert [list(map(float, row[1:])) for row in rows] == run.q.tolist()


def test_json_has_what_is_needed_to_use_the_table_elsewhere():
    run = tdgui.train("tutorial-cartpole")
    run.export("q.json")
    saved = json.loads(Path("q.json").read_text())
    assert saved["q"] == run.q.tolist() and saved["settings"]["gamma"] == 0.98
    for observation in np.random.default_rng(0).normal(0, 0.4, (200, 4)):
        buckets = [np.digitize(x, d["edges"]) for x, d in zip(observation, saved["dimensions"], strict=True)]
        assert np.ravel_multi_index(buckets, [d["count"] for d in saved["dimensions"]]) == run.state_of(observation)


@pytest.mark.parametrize(
    ("preset", "options", "margin"),
    [
        ("frozenlake", {}, 0.03),
        ("frozenlake", {"env_options": {"is_slippery": False}}, 0),
        ("taxi", {"action_mask": True}, 0.18),
    ],
)
def test_the_course_pickle_plays_as_we_evaluate(preset, options, margin):
    run = tdgui.train(preset, **options)
    run.export("q-learning.pkl")
    assert float(python("-c", WITHOUT_TDGUI + COURSE, check=True).stdout) == approx(
        run.evaluate().mean, abs=margin + 1e-9
    )


@pytest.mark.parametrize(
    ("preset", "episodes", "margin"),
    [("frozenlake", 2000, 0.03), ("cartpole", 10, 5), ("windy", 2, 0), ("blackjack", 9000, 0.04)],
)
def test_the_standalone_file_plays_as_we_evaluate(preset, episodes, margin):
    run = tdgui.train(preset)
    run.export("policy.py")
    played = python("-c", f"{WITHOUT_TDGUI}import policy; print(policy.play({episodes}))", check=True).stdout
    assert float(played) == approx(run.evaluate().mean, abs=margin + 1e-9)


def test_the_standalone_file_gives_actions_of_the_types_that_the_task_takes():
    env = Scripted([(1, 0, True, False)])
    env.action_space = spaces.Dict(arm=spaces.MultiDiscrete([2, 2]), grip=spaces.Tuple([spaces.Discrete(2)]))
    tdgui.Run(env=env).export("policy.py")
    assert env.action_space.contains(runpy.run_path("policy.py")["act"](0))


def test_an_unknown_extension_lists_the_known_ones():
    with pytest.raises(tdgui.InputError, match=r"q\.xlsx.*\.csv"):
        tdgui.Run().export("q.xlsx")
