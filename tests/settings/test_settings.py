from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdgui
from tdgui.settings import Settings
from tdgui.settings.sources import bundled
from tdgui.settings.typed_text import parse_list, parse_value


@pytest.mark.parametrize(
    ("overrides", "setting", "words"),
    [
        ({"gamma": 1.5}, "gamma", "1.5"),
        ({"gama": 0.9}, "gama", "Did you mean 'gamma'"),
        ({"alpha": 0}, "alpha", "above 0"),
        ({"alpha": float("nan")}, "alpha", "nan"),
        ({"epsilon": {"kind": "linear", "start": 2, "end": 0}}, "epsilon", "from 0 to 1"),
        ({"epsilon": {"kind": "linar"}}, "epsilon", "Did you mean 'linear'"),
        ({"epsilon": {"kind": "geometric", "start": 1, "end": 0}}, "epsilon", "factor is missing"),
        ({"epsilon": {"kind": "linear", "start": 1, "end": 0}, "steps": 9}, "epsilon", "its own `episodes`"),
        ({"temperature": 0}, "temperature", "above 0"),
        ({"algorithm": "sarssa"}, "algorithm", "Did you mean 'sarsa'"),
        ({"algorithm": "double-q", "lambda_": 0.5}, "lambda", "double-q"),
        ({"algorithm": "sarsa", "planning_steps": 5}, "planning_steps", "sarsa"),
        ({"lambda_": 0.5, "n_step": 2}, "n_step", "lambda"),
        ({"lambda_": 0.5, "trace": "dutch"}, "trace", "q-learning"),
        ({"algorithm": "sarsa", "lambda_": 0.5, "trace": "dutch", "alpha": {"kind": "visits"}}, "trace", "visits"),
        ({"episodes": 5, "steps": 5}, "steps", "not both"),
        ({"episodes": -1}, "episodes", "-1"),
        ({"env": "FrozenLak-v1"}, "env", "Did you mean 'FrozenLake-v1'"),
        ({"buckets": [17]}, "buckets", "more groups than states"),
        ({"ranges": [[0, 1]]}, "ranges", "discrete already"),
        ({"env": "CartPole-v1", "buckets": [3, 3]}, "buckets", "4 dimensions"),
        ({"env": "CartPole-v1", "buckets": [10**4] * 4}, "buckets", "over the limit"),
        ({"env_options": {"success_rate": 1.5}}, "env_options", "1.5"),
        ({"env_options": {"slippery": False}}, "env_options", "Did you mean 'is_slippery'"),
        ({"env_options": {"desc": ["FF", "FG"]}}, "env_options", "no start"),
        ({"env_options": {"desc": ["SF", "F"]}}, "env_options", "row 2"),
        ({"env_options": {"desc": ["SX"]}}, "env_options", "'X'"),
        ({"initial_q": [[1, 2]]}, "initial_q", r"\(1, 2\).*\(16, 4\)"),
        ({"policy": "missing.csv"}, "policy", "missing.csv"),
    ],
)
def test_an_unusable_setting_is_named(overrides, setting, words):
    with pytest.raises(tdgui.InputError, match=f"{setting}.*{words}") as caught:
        tdgui.Run(**overrides)
    assert caught.value.setting == setting and isinstance(caught.value, ValueError)


def test_a_run_without_a_preset_is_plain():
    plain = tdgui.Run(env="Taxi-v4").settings
    assert (plain.algorithm, plain.exploration, plain.initial_q, plain.action_mask) == (
        "q-learning",
        "epsilon-greedy",
        0,
        False,
    )


def test_an_override_clears_the_presets_rivals():
    assert tdgui.Run("cheese-maze", n_step=3).algorithm.name == "n-step SARSA"
    assert tdgui.Run("cliff", steps=5).settings.episodes is None


def test_numpy_values_and_other_spellings_are_accepted():
    run = tdgui.Run(
        env="cartpole-v1", algorithm="Expected SARSA", buckets=np.array([1, 1, 2, 2]), seed=np.int64(3), episodes=1e3
    )
    assert (run.settings.env, run.settings.algorithm, run.q.shape) == ("CartPole-v1", "expected-sarsa", (4, 2))


@pytest.mark.parametrize("preset", bundled("presets"))
def test_settings_round_trip_through_toml(preset):
    run = tdgui.Run(preset)
    run.export("class.toml")
    assert tdgui.Run("class.toml").settings == run.settings


def test_a_file_can_build_on_a_preset_and_name_files_beside_it():
    Path("class").mkdir()
    Path("class/maze.map").write_text("S.G")
    Path("class/a.toml").write_text('\ufeffPreset = "cliff"\r\nENV = "maze.map"\r\nMax-Steps = 7', encoding="utf-8")
    run = tdgui.Run("class/a.toml")
    assert (run.q.shape, run.world.limit, run.settings.algorithm) == ((3, 4), 7, "sarsa")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"gamma = 2", "gamma = 2"),
        (b"\n\nalpha = \n", "line 3"),
        (b"\xff\xfe", "UTF-8"),
        (b"#" * 5_000_001, "limit"),
        (b"", "empty"),
        (b"# to do\n", "empty"),
        (b"gamma = 1\nGamma = 0", "same setting"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
    ],
    ids=["value", "syntax", "encoding", "size", "empty", "comments", "twice", "pointer"],
)
def test_a_bad_file_is_named(content, words):
    Path("mine.toml").write_bytes(content)
    with pytest.raises(tdgui.InputError, match=rf"mine\.toml.*{words}"):
        tdgui.Run("mine.toml")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (".5", 0.5),
        ("1,1,6,12", [1, 1, 6, 12]),
        ("(-1,1),(-2,2)", [[-1, 1], [-2, 2]]),
        ("kind=linear,start=1,end=1e-2", {"kind": "linear", "start": 1, "end": 0.01}),
        ('{"is_slippery": False}', {"is_slippery": False}),
        ("map_name=8x8", {"map_name": "8x8"}),
        ("sarsa", "sarsa"),
        ("-1e3", -1000.0),
        ("5,", [5]),
        ("True", True),
        ("[[1, 2]]", [[1, 2]]),
        ("{ kind = 'visits', n0 = 1_000 }", {"kind": "visits", "n0": 1000}),
        ('"is_slippery": false', {"is_slippery": False}),
        ("desc=[SF,FG],reward_schedule=(1,-.5,0)", {"desc": ["SF", "FG"], "reward_schedule": [1, -0.5, 0]}),
        ('note="True (a=.5): x"', {"note": "True (a=.5): x"}),
        ("q(1).csv", "q(1).csv"),
        ("C:\\runs\\a,b.csv", "C:\\runs\\a,b.csv"),
        ("1,000", "1,000"),
        ("[1, 2", "[1, 2"),
        ("", ""),
    ],
)
def test_typed_values(text, value):
    assert parse_value(text) == value


def test_typed_lists():
    assert parse_list("0.1 to 0.3 by 0.1") == parse_list(".1, .2 .3") == [0.1, 0.2, 0.3]


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("abc.,[]= 01", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["kind", "start", "desc"]), inner),
    max_leaves=5,
)


@settings(max_examples=400)
@given(st.dictionaries(st.sampled_from(list(Settings().values())), anything, max_size=2))
def test_any_value_gives_a_run_or_a_clear_error(overrides):
    try:
        assert tdgui.Run(**overrides).steps == 0
    except tdgui.InputError as error:
        assert any(key in str(error) for key in overrides)
