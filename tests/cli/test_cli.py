import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support import COIN_FILE, ROOT, python, same_bits

import tdgui
from tdgui.cli import main
from tdgui.settings import Settings

posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")


@pytest.fixture
def tdgui_says(capsys):
    def run(line, code=0):
        assert main(line.split()) == code
        return capsys.readouterr()

    return run


def test_train_matches_python_and_prints_only_json(tdgui_says):
    flags = "--buckets 1,1,6,12 --ranges -1 1 -1 1 -.2 .2 -1 1 --lambda .5 --algorithm sarsa --initial-q -1e1"
    facts = json.loads(tdgui_says(f"train --env CartPole-v1 {flags} --episodes 50 --json --out q.npy a.tdrun").out)
    ranges = [(-1, 1), (-1, 1), (-0.2, 0.2), (-1, 1)]
    run = tdgui.train(
        env="CartPole-v1",
        buckets=[1, 1, 6, 12],
        ranges=ranges,
        lambda_=0.5,
        algorithm="sarsa",
        initial_q=-10,
        episodes=50,
    )
    assert (np.load("q.npy") == run.q).all()
    assert (facts["episodes"], facts["steps"], facts["greedy_return"]) == (50, run.steps, run.evaluate().mean)


def test_resume_export_and_check(tdgui_says):
    tdgui.Run("frozenlake").train(steps=777).save("a.tdrun")
    tdgui_says("train a.tdrun --out a.tdrun")
    assert same_bits(tdgui.load("a.tdrun"), tdgui.train("frozenlake"))
    assert "20,010 episodes" in tdgui_says("train a.tdrun --episodes 10").out
    tdgui_says("export a.tdrun q.csv")
    report = json.loads(tdgui_says("check q.csv --env FrozenLake-v1 --gamma 0.99 --json").out)
    assert report["greedy_return"] == pytest.approx(0.740165, abs=1e-6) and report["wrong_states"] == []


def test_a_lesson_writes_its_figures(tdgui_says):
    assert "1. λ 0.9" in tdgui_says("study traces --seeds 10 --out results --workers 1").out
    assert {path.suffix for path in Path("results/figures").iterdir()} == {".pdf", ".svg", ".png", ".csv"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train cliff --gamma 2", "gamma = 2"),
        ("train clif", "Did you mean 'cliff'"),
        ("train cliff --alpah 0.5", "Did you mean '--alpha'"),
        ("train cliff --steps 1e15 --out nowhere/q.csv", "does not exist"),
        ("train cliff --steps 1e15 --out q.xls", ".csv"),
        ("export missing.tdrun q.csv", "missing.tdrun"),
        ("study dyna", "--out"),
        ("clif", "Did you mean 'cliff'"),
        ("missing.tdrun", "missing.tdrun"),
    ],
)
def test_bad_input_is_one_message_and_exit_code_2(tdgui_says, line, words):
    said = tdgui_says(line, code=2)
    assert words in said.err and said.err.count("\n") == 1 and not said.out


def test_help_version_and_lists(tdgui_says):
    text = python("-m", "tdgui", "train", "--help").stdout
    assert all(f"--{key.replace('_', '-')}" in text for key in Settings().values()) and "examples:" in text
    assert python(ROOT / "main.py", "--version").stdout.strip() == f"tdgui {tdgui.__version__}"
    assert "tutorial-cartpole" in tdgui_says("list").out and "Taxi-v4" in tdgui_says("list tasks").out
    listed = " ".join(tdgui_says("list tasks").out.split())
    assert "tasks (Continuous states): CartPole-v1 CartPole Balance a pole" in listed


def test_a_failing_environment_still_writes_what_was_learned(tdgui_says):
    Path("coin.py").write_text(COIN_FILE)
    assert "rolled away" in tdgui_says("train --env coin.py --env-options fail_after=30 --out a.tdrun", code=1).err
    assert tdgui.load("a.tdrun", env="coin.py").episodes == 30


def test_running_out_of_memory_still_writes_the_run(tdgui_says, monkeypatch):
    def advance_until_full(run, *_):
        advance(run, episodes=7)
        raise MemoryError

    advance = tdgui.Run.advance
    monkeypatch.setattr(tdgui.Run, "advance", advance_until_full)
    assert "out of memory" in tdgui_says("train cliff --out a.tdrun", code=1).err
    assert tdgui.load("a.tdrun").episodes == 7


def test_a_run_that_fails_at_once_leaves_the_earlier_file(tdgui_says):
    Path("coin.py").write_text(COIN_FILE)
    Path("q.csv").write_text("earlier")
    tdgui_says("train --env coin.py --env-options fail_after=0 --out q.csv", code=1)
    assert Path("q.csv").read_text() == "earlier"


def test_a_console_without_greek_gets_the_letters_names(monkeypatch):
    np.save("q.npy", np.ones((16, 4)))
    console = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    assert main(["check", "q.npy", "--env", "FrozenLake-v1"]) == main(["list"]) == 0
    shown = console.buffer.getvalue()
    assert b"at gamma = 0.99" in shown and b"SARSA(lambda)" in shown and b"at -1 a step" in shown
    assert b"\\u" not in shown


@posix
def test_a_reader_that_stops_early_gets_no_traceback():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "tdgui", "list", "presets"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("variables", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_the_window_without_a_display_explains(variables):
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    done = python("-m", "tdgui", env=bare | variables)
    assert done.returncode == 2 and "display" in done.stderr and "Traceback" not in done.stderr


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_writes_what_has_been_learned(number):
    Path("coin.py").write_text(
        COIN_FILE.replace("        if self.left is", "        open('going', 'w').close()\n        if self.left is")
    )
    command = [sys.executable, "-m", "tdgui", "train", "--env", "coin.py", "--steps", "1e12", "--out", "a.tdrun"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not Path("going").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 128 + number
    run = tdgui.load("a.tdrun", env="coin.py")
    assert run.steps > 0 and same_bits(run, tdgui.train(env="coin.py", steps=run.steps))


@posix
def test_a_killed_study_resumes(tdgui_says):
    line = "study cliff --episodes 100 --seeds 8000 --workers 1 --out results"
    with subprocess.Popen([sys.executable, "-m", "tdgui", *line.split()], stderr=subprocess.DEVNULL) as process:
        while not list(Path().glob("results/batches/*.npz")) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    kept = {path: path.stat().st_mtime_ns for path in Path().glob("results/batches/*.npz")}
    tdgui_says(line)
    assert 0 < len(kept) < 16 and all(path.stat().st_mtime_ns == written for path, written in kept.items())
    assert np.load("results/arrays/0-return.npy").mean() == pytest.approx(-71.3, abs=0.5)
