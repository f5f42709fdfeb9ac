"""A class's folder, as a teacher downloads it."""

import csv
import json
import os
import pickle
import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from pytest import approx

import tdgui
from tdgui.checker.classroom import grading
from tdgui.checker.classroom.submissions import find_submissions
from tdgui.cli import main

LAKE = ["--env", "FrozenLake-v1", "--alpha", "0.5"]  # γ is 0.99 by default
RIGHT = """def learn(Q, state, action, reward, next_state, terminated, alpha, gamma):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    Q[state, action] += alpha * (target - Q[state, action])
"""
LOG = "state,action,reward,next_state,q\n14,2,1,15,0.5\n13,2,0,14,{}\n"  # 0.5 × 0.99 × 0.5 = 0.2475


def hand_in(name, content):
    path = Path("class", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        np.savetxt(path, content, delimiter=",")
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def graded(*arguments):
    assert main(["check", "class", *arguments, "--out", "class/grades.csv"]) == 0
    with Path("class/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def has_ended(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Trap:
    def __reduce__(self):
        return os.mkdir, (str(Path("sprung").resolve()),)


def test_each_submission_gets_its_row_and_spoils_no_other(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(grading, "MEMORY_LIMIT", 100_000_000)
    q = tdgui.solve(gamma=0.99).q
    swapped = q.copy()
    swapped[0] = q[0, ::-1]
    hand_in("Ann Ötz_17/q.csv", q)
    hand_in("Ann Ötz_17/report.pdf", b"%PDF")
    hand_in("bob/week 1/q.csv", swapped)
    hand_in("=1+1.csv", q + 0.25)
    hand_in("myopic.json", json.dumps({"q": swapped.tolist(), "settings": {"env": "FrozenLake-v1", "gamma": 0}}))
    hand_in("log_right.csv", LOG.format(0.2475))
    hand_in("log_wrong.csv", LOG.format(0.1234))
    hand_in("trap.pkl", pickle.dumps(Trap()))
    os.truncate(hand_in("huge.csv", ""), 60_000_000)
    hand_in("right.py", f"import numpy\nprint('chatter')\nopen('q.csv', 'w')\n{RIGHT}")
    hand_in("numpy.py", "raise SystemExit(3)")
    hand_in("wrong.py", RIGHT.replace("reward if terminated else ", ""))
    hand_in("quits.py", "import os\nos._exit(7)")
    hand_in("eats.py", "import time\nall_of_it = b'x' * 200_000_000\ntime.sleep(60)")
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])"
    hand_in("parent.py", f"import subprocess, sys\nopen({str(tmp_path / 'pid')!r}, 'w').write(str({child}.pid))")

    rows = graded(*LAKE, "--algorithm", "q-learning")

    assert len(rows) == 14
    ann = rows["Ann Ötz_17/q.csv"]
    assert (ann["student"], ann["verdict"], ann["wrong_states"]) == ("Ann Ötz_17", "optimal", "0")
    assert float(ann["greedy_return"]) == approx(0.740165, abs=1e-6) and "0.74419" in ann["notes"]
    assert float(rows["'=1+1.csv"]["rms_error"]) == approx(0.25)
    assert rows["bob/week 1/q.csv"]["wrong_states"] == rows["myopic.json"]["wrong_states"] == "1"
    assert (rows["log_right.csv"]["verdict"], rows["log_right.csv"]["updates_agreeing"]) == ("agrees", "2")
    assert rows["log_wrong.csv"]["first_wrong_update"].startswith("Line 3 gives 0.1234, not 0.2475.")
    assert rows["trap.pkl"]["verdict"] == "unreadable" and not Path("sprung").exists()
    assert "60,000,000 bytes" in rows["huge.csv"]["problem"]
    assert rows["right.py"]["verdict"] == "agrees" and not list(Path().glob("q.csv")) + list(Path().glob("*/q.csv"))
    assert rows["wrong.py"]["first_wrong_line"] == "3" and "terminal" in rows["wrong.py"]["first_wrong_update"]
    assert "SystemExit" in rows["numpy.py"]["problem"] and "exit code 7" in rows["quits.py"]["problem"]
    assert "memory" in rows["eats.py"]["problem"]
    assert has_ended(tmp_path / "pid")
    printed = capfd.readouterr()
    assert "no sandbox" in printed.err and "chatter" not in printed.out + printed.err


def test_a_function_that_never_returns_is_stopped():
    hand_in("computes.py", "sum(range(10**15))")
    hand_in("sleeps/mine.py", "import time\ndef learn(Q):\n    time.sleep(600)")
    frame = tdgui.check("class", algorithm="sarsa", time_limit=0.3).to_frame()
    assert frame["problem"].str.contains("time limit of 0.3 s").tolist() == [True, True]


def test_litter_is_passed_over_and_no_student_is():
    litter = ".DS_Store", "__MACOSX/s2/._q.csv", "s2/.ipynb_checkpoints/q.csv", "s2/Thumbs.db", "s2/env/pyvenv.cfg"
    for name in (*litter, "s2/README.txt", "s2/q.csv", "s10/essay.docx", "s3/.keep", "task.csv"):
        hand_in(f"download/{name}", "1")
    hand_in("download/last week.csv", "\ufeffstudent;file;kind;verdict;greedy_return")
    hand_in("download/s2/mine.py", f"import helpers\n{RIGHT}")
    hand_in("download/s2/helpers.py", "")
    found = find_submissions(Path("class"), [Path("class/download/task.csv")])
    assert [each.file for each in found] == ["s2/mine.py", "s2/q.csv", "s3", "s10"]
    assert found[0].student == "s2" and "essay.docx" in found[-1].problem


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["class"], "--env"),
        (["class", *LAKE, "--out", "grades.xlsx"], ".csv"),
        (["class", *LAKE, "--out", "nowhere/grades.csv"], "does not exist"),
        (["class", *LAKE, "--time-limit", "0"], "above 0"),
        (["class/q.csv", *LAKE, "--out", "grades.csv"], "not a folder"),
        (["empty", *LAKE], "nothing to check"),
    ],
)
def test_a_faulty_command_is_refused_before_any_work(arguments, words, capsys):
    hand_in("q.csv", "1")
    Path("empty").mkdir()
    assert main(["check", *arguments]) == 2 and words in capsys.readouterr().err


def test_q_star_falls_short_because_it_cannot_count_steps():
    """Both numbers come from Gymnasium's own table, by backward induction over the 100 steps."""
    q = tdgui.solve(gamma=0.99).q
    table = gymnasium.make("FrozenLake-v1").unwrapped.P

    def backed_up(v):
        return np.array([[sum(p * (r + v[n] * (not d)) for p, n, r, d in x) for x in table[s].values()] for s in table])

    counting = fixed = np.zeros(16)
    for _ in range(100):
        counting = backed_up(counting).max(axis=1)
        fixed = backed_up(fixed)[range(16), q.argmax(axis=1)]
    np.save("q.npy", q)
    assert f"Q* itself earns {fixed[0]:.6g}, not {counting[0]:.6g}." in str(tdgui.check("q.npy", env="FrozenLake-v1"))
    np.save("q.npy", tdgui.solve("cliff").q)
    assert "Q* itself" not in str(tdgui.check("q.npy", "cliff"))


def test_a_table_is_judged_though_the_algorithm_only_predicts():
    np.save("q.npy", tdgui.solve(gamma=0.99).q)
    assert tdgui.check("q.npy", env="FrozenLake-v1", algorithm="td", lambda_=0.5).wrong_states == []


@pytest.mark.thorough
def test_no_code_runs_unasked_and_a_second_check_repeats_the_first(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n{RIGHT}"
    script = str(hand_in("mine.py", code).resolve())
    names = dict.fromkeys(("env", "algorithm", "features", "behaviour"), script)
    hand_in("q.json", json.dumps({"q": np.zeros((16, 4)).tolist(), "settings": names}))
    hand_in(os.fsdecode(b"caf\xe9\n.csv"), np.ones((16, 4)))
    Path("class/gone.csv").symlink_to("nowhere")
    rows = graded("--preset", "frozenlake")
    assert rows["mine.py"]["verdict"] == "not checked" and not Path("ran").exists()
    assert rows["caf\ufffd .csv"]["kind"] == "table" and "link" in rows["gone.csv"]["problem"]
    assert graded("--preset", "frozenlake") == rows


@pytest.mark.thorough
def test_where_processes_are_spawned_the_grades_are_the_same(monkeypatch):
    hand_in("q.csv", tdgui.solve(gamma=0.99).q)
    hand_in("mine.py", RIGHT)
    forked = graded(*LAKE, "--algorithm", "sarsa")
    monkeypatch.setattr(grading, "START_METHOD", "spawn")
    assert graded(*LAKE, "--algorithm", "sarsa") == forked


@pytest.mark.thorough
def test_cancelling_ends_the_students_code_and_keeps_earlier_grades(tmp_path):
    pid = tmp_path / "pid"
    hand_in("a.py", RIGHT)
    hand_in("b.py", f"import os, time\nopen({str(pid)!r}, 'w').write(str(os.getpid()))\ntime.sleep(600)")
    Path("grades.csv").write_text("earlier")
    check = grading.Grading("class", None, {"algorithm": "q-learning"}, out="grades.csv")
    for _ in check.carry_out():
        check.cancel()
    time.sleep(0.2)
    assert [grade.verdict for grade in check.report.grades] == ["agrees", "not checked"]
    assert has_ended(pid) and Path("grades.csv").read_text() == "earlier"
