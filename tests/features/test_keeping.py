"""Runs on features through undo, run files, exports, the checkers and the command line."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import tdgui
from tdgui.cli import main
from tdgui.errors import CodeError, InputError, NeedsConsent
from tdgui.files.archive import read_archive, write_archive

CAR = {"env": "MountainCar-v0", "algorithm": "sarsa", "n_step": 3, "alpha": 0.05, "steps": 500}
WALK = {"env": "tdgui/RandomWalk-v0", "policy": "random", "gamma": 1, "steps": 300}
MINE = """import numpy as np
from scales import SPEED

def features(observation):
    return np.array([1.0, observation[0], SPEED * observation[1]])
"""
INDICES = "SIZE = 20\n\ndef features(observation):\n    return [int((observation[0] + 1.2) * 10), 19]\n"
KINDS = {
    "tiles": {"tilings": 4, "buckets": [5, 6]},
    "fourier": {"features": "fourier 2"},
    "polynomial": {"features": {"kind": "polynomial", "order": 2}},
    "function": {"features": "mine.py"},
    "indices": {"features": "indices.py"},
}
OBSERVATIONS = np.random.default_rng(0).uniform([-1.2, -0.07], [0.6, 0.07], (30, 2)).astype(np.float32)


@pytest.fixture(autouse=True)
def files():
    for name, text in (("mine.py", MINE), ("scales.py", "SPEED = 10.0\n"), ("indices.py", INDICES)):
        Path(name).write_text(text, encoding="utf-8")


@pytest.fixture(params=KINDS)
def run(request):
    return tdgui.train(**CAR, **KINDS[request.param])


def consent(run):
    return {"features": str(run.settings.features)} if run.features.function else {}


def test_a_saved_run_goes_on_and_back_with_the_same_bits(run):
    halfway = tdgui.train(run.settings, steps=250).weights
    run.save("run.tdrun")
    loaded = tdgui.load("run.tdrun", **consent(run))
    assert (loaded.train(steps=100).weights == run.train(steps=100).weights).all()
    loaded.back(350)
    assert (loaded.weights == halfway).all() and halfway.any()


def test_the_standalone_file_plays_the_same_policy(run):
    run.weights = np.random.default_rng(1).normal(size=run.weights.shape)
    run.export("player.py")
    Path("mine.py").unlink()
    Path("scales.py").unlink()
    player = runpy.run_path("player.py")
    for observation in OBSERVATIONS:
        assert player["values"](observation) == approx(run.values(observation), abs=1e-6)  # a float32 observation
        assert player["act"](observation) == run.act(observation)
    assert -200 <= player["play"](1) < 0


@pytest.mark.parametrize("name", ["run.json", "run.tdrun"])
def test_weights_are_read_back_only_on_their_own_features(run, name):
    run.export(name)
    assert (tdgui.Run(run.settings, initial_q=name).weights == run.weights).all()
    assert (tdgui.Run(run.settings, initial_weights=name).weights == run.weights).all()
    assert (tdgui.check(name, **consent(run)).run.weights == run.weights).all()
    for other in ({"buckets": [run.features.count, 1]}, {"tilings": 4, "buckets": [6, 5]}):  # of the same shape
        with pytest.raises(InputError, match=f"weights of {run.features.name}, not a table"):
            tdgui.Run(**CAR, **other, initial_q=name)


def test_the_settings_file_repeats_the_run(run):
    Path("out").mkdir()
    run.export("out/run.toml")
    assert (tdgui.train("out/run.toml", **consent(run)).weights == run.weights).all()


@pytest.mark.parametrize("name", ["q.csv", "q.npy", "q.pkl"])
def test_a_format_that_cannot_carry_features_is_refused_before_training(name, capsys):
    assert main(["train", "mountaincar-tiles", "--out", name]) == 2
    assert "Export .json, .py or .tdrun" in capsys.readouterr().err and not Path(name).exists()


def test_a_discrete_tasks_files_hold_the_values_by_state(caplog):
    run = tdgui.Run(env="FrozenLake-v1", buckets=[2, 2], tilings=2)
    run.weights = np.random.default_rng(0).normal(size=run.weights.shape)
    for name in ("q.csv", "q.npy", "q.pkl", "q.json", "q.tdrun"):
        caplog.clear()
        run.export(name)
        assert ("cannot carry the features" in caplog.text) == (name not in ("q.json", "q.tdrun"))
        assert (tdgui.Run(env="FrozenLake-v1", initial_q=name).q == run.q).all()
        assert (tdgui.check(name, run.settings).run.q == run.q).all()
    assert tdgui.check("q.tdrun").greedy_return == tdgui.check("q.json").greedy_return == run.evaluate().mean
    document = json.loads(Path("q.json").read_text("utf-8"))
    assert sum(x * np.array(document["weights"][i]) for i, x in document["features"]["active"][6]) == approx(run.q[6])
    run.export("player.py")
    assert (runpy.run_path("player.py")["values"](6) == run.q[6]).all()


def test_a_matrix_and_first_values_outlive_their_files():
    np.savetxt("x.csv", np.random.default_rng(0).random((7, 3)), delimiter=",", header="a,b,c", comments="")
    np.save("v.npy", np.arange(7.0))
    run = tdgui.train(**WALK, features="x.csv", initial_q="v.npy")
    run.save("run.tdrun")
    Path("x.csv").unlink()
    Path("v.npy").unlink()
    tdgui.load("run.tdrun").export("run.toml")
    again = tdgui.train("run.toml")
    assert (again.weights == run.weights).all()
    again.save("again.tdrun")
    tdgui.load("again.tdrun").export("again.toml")
    assert (tdgui.train("again.toml").weights == run.weights).all()


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n3,4",
        "a;b\n1,0;2\n3;4",
        ",0,1\n0,1,2\n1,3,4",
        "a,state,b\n3,1,4\n1,0,2",
        "My features\n\nhigh,1,2\nlow,3,4",
    ],
)
def test_a_matrix_is_read_without_its_headings_and_labels(text):
    Path("x.csv").write_text(text, encoding="utf-8")
    run = tdgui.Run(env="tdgui/RecyclingRobot-v0", features="x.csv")
    assert run.features.matrix().toarray().tolist() == [[1, 2], [3, 4]]


def test_an_identity_matrix_gives_the_tables_run():
    table = tdgui.train(**WALK, initial_q=0.5)
    linear = tdgui.train(**WALK, initial_q=0.5, features=np.eye(7))
    assert linear.q == approx(table.q, abs=1e-14) and (linear.lengths == table.lengths).all()


def test_a_stored_function_runs_only_when_it_is_named_again(caplog):
    assert main(["train", "mountaincar-tiles", "--tilings", "1", "--features", "mine.py", "--alpha", "0.01",
                 "--steps", "300", "--out", "run.tdrun", "run.toml", "run.json"]) == 0  # fmt: skip
    for opening in (tdgui.load, "run.tdrun"), (tdgui.Run, "run.toml"), (tdgui.check, "run.json"):
        with pytest.raises(NeedsConsent, match="--features"):
            opening[0](opening[1])
    longer = tdgui.train("run.toml", features="mine.py", steps=400)
    Path("mine.py").write_text(MINE.replace("1.0", "2.0"), encoding="utf-8")
    assert main(["train", "run.tdrun", "--features", "mine.py", "--steps", "100", "--out", "run.tdrun"]) == 0
    assert main(["export", "run.tdrun", "more.json", "--features", "mine.py"]) == 0
    assert json.loads(Path("more.json").read_text("utf-8"))["weights"] == longer.weights.tolist()
    assert "mine.py has changed" in caplog.text
    with pytest.raises(InputError, match="own source"):
        longer.export("mine.py")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("q", lambda q: q[1:]),
        ("ring.indices", lambda indices: indices + 10**6),
        ("ring.counts", lambda counts: counts + 99),
        ("ring.rows", lambda rows: rows - 10**6),
        ("ring.states", lambda states: states[1:]),
        ("trail", lambda trail: trail[:, :1]),
    ],
)
def test_a_damaged_run_file_is_refused(name, damage):
    tdgui.train(**CAR, **KINDS["tiles"]).save("run.tdrun")
    header, arrays = read_archive("run.tdrun")
    write_archive("run.tdrun", header, arrays | {name: damage(arrays[name])})
    with pytest.raises(InputError, match=r"run\.tdrun: this run"):
        tdgui.load("run.tdrun")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("return [1.0, [2.0][5]]", "line 4: list index out of range"),
        ("return [1.0, 2.0, 3.0]", "returned 3 numbers, where it should return 2"),
        ("return [1.0, float('nan')]", "not a list of finite numbers"),
    ],
)
def test_a_function_that_fails_says_why_and_the_run_is_kept(line, cause):
    text = f"def features(s):\n    import math\n    if s[1] > 0.001 and s[1] < 0.0013:\n        {line}\n"
    Path("bad.py").write_text(f"{text}    return [1.0, s[0]]\n", encoding="utf-8")
    with pytest.raises(CodeError, match=rf"(?s)bad\.py.*{cause}.*The observation was") as caught:
        tdgui.train(**CAR, features="bad.py")
    kept = caught.value.run
    assert kept.steps and (tdgui.train(kept.settings, steps=kept.steps).weights == kept.weights).all()


def test_the_checkers_refuse_features_by_name():
    Path("log.csv").write_text("state,action,reward,next_state,q\n0,1,0,4,0\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"buckets = \[4\].*table"):
        tdgui.check("log.csv", env="FrozenLake-v1", buckets=[4])
    with pytest.raises(InputError, match=r"tilings = 8.*table"):
        tdgui.check(lambda Q: None, tilings=8)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"features": "furier 3"}, "Did you mean 'fourier'"),
        ({"features": np.eye(5)}, "5 rows, but the task has 7 states"),
        ({"features": [[1, 2], [3]]}, "all of one length"),
        ({"tilings": 4}, "Give buckets"),
        ({"features": "fourier 2", "lambda_": 0.5}, "Use accumulating or dutch"),
        ({"features": "fourier 2", "initial_weights": [1, 2]}, "each of the 3 features"),
        ({"features": np.arange(7.0)[:, None], "initial_q": 1}, "always 1"),
        ({"features": lambda state: 1 / 0}, "divides by zero"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_features_are_refused_with_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        tdgui.Run(**WALK, **given)


def test_features_that_a_settings_file_names_run_only_with_consent(capsys):
    Path("class").mkdir()
    code = "open('ran', 'w').close()\n\ndef features(state):\n    return [1.0, state / 6]\n"
    Path("class/line.py").write_text(code)
    Path("line.py").write_text(code)
    Path("class/walk.toml").write_text('env = "tdgui/RandomWalk-v0"\npolicy = "random"\nfeatures = "line.py"\n')

    for given in ({}, {"algorithm": "td"}, {"features": "line.py"}):  # the last is another file of the same name
        with pytest.raises(NeedsConsent, match="--features"):
            tdgui.Run("class/walk.toml", **given)
    assert main(["train", "class/walk.toml"]) == 2 and "--features" in capsys.readouterr().err
    assert tdgui.Run("class/walk.toml", features="fourier 2").features.count == 3
    assert not Path("ran").exists()

    assert tdgui.Run("class/walk.toml", features="class/line.py").features.count == 2
    assert Path("ran").exists()


def test_a_function_can_use_a_constant_that_is_zero():
    first = 0

    def line(state):
        return [1.0, state - first]

    run = tdgui.Run(**WALK, features=line)
    run.weights = np.array([0.0, 1.0])
    assert run.v[1:6] == approx([1, 2, 3, 4, 5])
