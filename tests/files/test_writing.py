"""Files that are whole or not there, and settings that train the same run again."""

import codecs
from pathlib import Path

import numpy as np
import pytest
from support import same_bits

import tdgui
from tdgui.files.writing import write_csv

FADING = {"kind": "linear", "start": 1, "end": 0}


@pytest.mark.parametrize("suffix", ["npy", "csv", "json", "pkl", "py", "toml", "tdrun"])
def test_a_write_that_is_cut_short_is_an_error_and_keeps_the_earlier_file(suffix):
    resource = pytest.importorskip("resource")
    path = Path(f"q.{suffix}")
    run = tdgui.Run("taxi", initial_q=np.ones((500, 6)))
    run.export(path)
    earlier = path.read_bytes()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (len(earlier) // 2, len(earlier) - 1000, len(earlier) - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            with pytest.raises(tdgui.InputError, match=r"q\..*too large"):
                run.export(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert path.read_bytes() == earlier and list(Path().glob("*q.*")) == [path]


def test_a_csv_is_marked_as_utf_8_only_if_it_needs_to_be():
    write_csv("plain.csv", ["name"], [["alpha"]])
    write_csv("greek.csv", ["name"], [["alpha"], ["α"]])
    assert Path("plain.csv").read_bytes() == b"name\nalpha\n"
    assert Path("greek.csv").read_bytes() == codecs.BOM_UTF8 + "name\nalpha\nα\n".encode()


def test_settings_with_a_large_table_open_again():
    np.save("q.npy", np.random.default_rng(0).normal(size=(250 * 280, 3)) * 1e-5)
    run = tdgui.train(env="MountainCar-v0", buckets=[250, 280], initial_q="q.npy", episodes=2)
    run.export("class.toml")
    Path("q.npy").unlink()
    assert Path("class.toml").stat().st_size > 5_000_000 and same_bits(tdgui.train("class.toml"), run)


@pytest.mark.parametrize(
    "extend",
    [
        lambda run: (run.change(episodes=50), run.train()),
        lambda run: run.train(episodes=30),
        lambda run: run.train(steps=123),
    ],
    ids=["budget", "episodes", "steps"],
)
def test_settings_repeat_a_run_that_went_past_its_first_budget(extend):
    run = tdgui.train("cliff", epsilon=FADING, episodes=20)
    extend(run)
    run.save("a.tdrun")
    tdgui.load("a.tdrun").export("class.toml")
    assert same_bits(tdgui.train("class.toml"), run) and "#" not in Path("class.toml").read_text()


def test_settings_say_when_they_cannot_repeat_the_run():
    run = tdgui.train("cliff", episodes=2)
    run.change(alpha=0.25)
    run.step("up")
    run.export("class.toml")
    warning = Path("class.toml").read_text().splitlines()[0]
    assert "do not repeat" in warning and "alpha changed" in warning and "by hand" in warning
    assert tdgui.Run("class.toml").settings.alpha == 0.25
