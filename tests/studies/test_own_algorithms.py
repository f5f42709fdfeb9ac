"""Users' algorithms in studies, in their folders and on the command line."""

import json
import logging
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import tdgui
from tdgui.cli import main
from tdgui.errors import NeedsConsent
from tdgui.studies.sources import design

MINE = """from pathlib import Path
with Path("reads").open("a") as reads:
    reads.write("x")

def learn(Q, state, action, reward, next_state, terminated, alpha, gamma, sigma=0.5):
    Q[state, action] += alpha * (reward + sigma * gamma * Q[next_state].max() * (not terminated) - Q[state, action])
"""
SMALL = {"episodes": 8, "seeds": 2}


def write(name="mine.py", text=MINE):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def reads():
    """How many times a file's code has run since this was last asked."""
    count = len(Path("reads").read_text()) if Path("reads").exists() else 0
    Path("reads").unlink(missing_ok=True)
    return count


def trained(algorithm, seed=0, **settings):
    return tdgui.train("cliff", algorithm=algorithm, episodes=8, seed=seed, **settings).returns


def learner(share):
    def learn(Q, state, action, reward, next_state, alpha, gamma):
        Q[state, action] += alpha * (reward + share * gamma * Q[next_state].max() - Q[state, action])

    return learn


def test_an_option_is_swept_for_the_algorithms_that_have_it():
    vary = {"algorithm": [write(), "sarsa"], "algorithm_options.sigma": [0.2, 1]}
    result = tdgui.study("cliff", **SMALL, vary=vary)
    assert reads() == 1
    assert [c.name for c in result.configurations][1:3] == ["mine, sigma 1", "SARSA, sigma 0.2"]
    assert (result.returns[0, 1] == trained("mine.py", 1, algorithm_options={"sigma": 0.2})).all()
    assert (result.returns[2:, 0] == trained("sarsa")).all()
    write(text="raise SystemExit")
    again = result.study.rerun([0, 3])
    assert [c.settings.algorithm_options for c in again.configurations] == [{"sigma": 0.2}, {}]
    assert tdgui.study(again).runs_done == 4


def test_a_base_option_reaches_varied_algorithms_and_an_unknown_one_is_refused():
    plan = design("cliff", {"algorithm_options": {"sigma": 0.1}, "vary": {"algorithm": ["sarsa", "q-sigma"]}})
    assert [c.settings.algorithm_options for c in plan.configurations] == [{}, {"sigma": 0.1}]
    with pytest.raises(tdgui.InputError, match="no such option"):
        design("cliff", {"vary": {"algorithm": ["sarsa", "q-sigma"], "algorithm_options.sgima": [0, 1]}})


def test_functions_of_one_name_are_told_apart_in_the_study_and_its_folder():
    first, second = learner(0.25), learner(1.0)
    result = tdgui.study("cliff", **SMALL, algorithm=first, vary={"algorithm": [first, second]}, out="out")
    assert [c.name for c in result.configurations] == ["learn (1)", "learn (2)"]
    assert (result.returns[1, 0] == trained(second)).all() and (result.returns[0] != result.returns[1]).any()
    assert (tdgui.study(result.study.rerun([1])).returns[0, 0] == trained(second, 2)).all()
    stored = tdgui.load_study("out", algorithm=[second, first])
    assert [c.name for c in stored.configurations] == ["learn (1)", "learn (2)"]
    assert (stored.run(1).train().returns == result.returns[1, 0]).all()
    with pytest.raises(tdgui.InputError, match="has changed"):
        tdgui.study("cliff", **SMALL, algorithm=first, vary={"algorithm": [second, first]}, out="out")


def test_a_folder_keeps_the_code_and_runs_it_only_with_consent(caplog):
    returns = tdgui.study("cliff", **SMALL, configurations=[{"algorithm": write()}], out="out").returns
    write(text=f"# A comment changes nothing.\n{MINE}")
    tdgui.study("cliff", **SMALL, configurations=[{"algorithm": "mine.py"}], out="out")
    assert "resumed 2 of 2" in caplog.text
    write(text=MINE.replace("sigma * gamma", "sigma * sigma"))
    with pytest.raises(tdgui.InputError, match=r"mine\.py has changed"):
        tdgui.study("cliff", **SMALL, configurations=[{"algorithm": "mine.py"}], out="out")
    reads()
    stored = tdgui.load_study(shutil.move("out", "moved"))
    assert (stored.returns == returns).all()
    for attempt in (lambda: stored.run().train(), lambda: tdgui.study(stored.best_again())):
        with pytest.raises(NeedsConsent):
            attempt()
    assert reads() == 0
    assert (tdgui.load_study("moved", algorithm="mine.py").run(0, 1).train().returns == returns[0, 1]).all()
    with pytest.raises(tdgui.InputError, match=r"this study ran mine\.py"):
        tdgui.load_study("moved", algorithm="other.py")


@pytest.mark.parametrize(
    "line",
    [
        'algorithm = "mine.py"',
        'Algorithm = "mine.py:learn"',
        'vary = { ALGORITHM = ["sarsa", "mine.py"] }',
        'configurations = [{ "algorithm " = "mine.py" }]',
        'runs = [{ algorithm = "mine.py" }]',
    ],
)
def test_a_file_cannot_ask_for_code_to_run(line, capsys):
    write()
    write("study.toml", f'preset = "cliff"\nepisodes = 2\nseeds = 1\n{line}')
    for attempt in (tdgui.study, lambda path: tdgui.study(path, trust=["other.py", "sub/mine.py"])):
        with pytest.raises(NeedsConsent):
            attempt("study.toml")
    assert main(["study", "study.toml", "--out", "out"]) == 2 and "--trust mine.py" in capsys.readouterr().err
    with pytest.raises(tdgui.InputError):
        tdgui.load_study(".")
    assert reads() == 0
    design("study.toml", trust=["mine.py"])
    assert reads() == 1


def test_a_study_file_runs_the_files_that_are_trusted(capsys):
    write("a/mine.py")
    write("b/mine.py")
    write("a/sweep.toml", 'preset = "cliff"\nepisodes = 8\nseeds = 1\nvary = {algorithm = ["mine.py", "../b/mine.py"]}')
    assert main(["study", "a/sweep.toml", "--out", "out", "--algorithm", "a/mine.py"]) == 2
    result = tdgui.study("a/sweep.toml", trust=["b/mine.py", "a/mine.py"], out="out")
    assert [c.name for c in result.configurations] == ["mine (a/mine.py)", "mine (b/mine.py)"]
    assert tdgui.study("out/study.toml", trust=["b/mine.py", "a/mine.py"], out="out").runs_done == 2


@pytest.mark.parametrize("name", ["q.json", "q.pkl", "q.tdrun"])
def test_a_table_that_names_an_algorithm_does_not_run_it(name):
    tdgui.Run("cliff", algorithm=write()).export(name)
    reads()
    tdgui.check(name)
    tdgui.Run("cliff", initial_q=name)
    assert reads() == 0


def test_the_command_line_trains_resumes_and_exports_it(capsys):
    write()
    Path("sub").mkdir()
    flags = "--env CliffWalking-v1 --algorithm-options sigma=0.3 --episodes 5"
    assert main(f"train mine.py {flags} --out a.tdrun sub/a.toml a.json".split()) == 0
    whole = tdgui.train(env="CliffWalking-v1", algorithm="mine.py", algorithm_options={"sigma": 0.3}, episodes=9)
    assert json.loads(Path("a.json").read_text())["settings"]["algorithm"] == "mine.py"
    reads()
    assert main(["export", "a.tdrun", "q.npy", "b.tdrun", "b.toml"]) == 0
    assert main(["train", "sub/a.toml"]) == main(["train", "b.tdrun", "--episodes", "4"]) == 2
    assert reads() == 0
    for source, episodes in (("sub/a.toml", 9), ("b.tdrun", 4)):
        assert main(f"train {source} --algorithm mine.py --episodes {episodes} --out q.npy".split()) == 0
        assert (np.load("q.npy") == whole.q).all()
    assert main(["train", "sub/a.toml", "--algorithm", "sarsa"]) == 0
    write(text=f"{MINE}    pass\n")
    whole.export("late.toml")
    assert "code has changed" in Path("late.toml").read_text()


AS_PYTHON = """import os
from pathlib import Path
CONVERGES_TO = None

def learn(Q, state, action, reward, alpha, t, limit=9999):
    Path(f"pid-{os.getpid()}").touch()
    Q[state, action] += alpha * (reward - Q[state, action]) / (t < limit)
"""


def test_an_algorithm_that_runs_as_python_gets_processes_and_its_errors_arrive_whole(caplog, capfd):
    small = {"algorithm": write(text=AS_PYTHON), "episodes": 2, "max_steps": 5}
    with caplog.at_level(logging.WARNING), pytest.raises(tdgui.CodeError) as raised:
        tdgui.study("cliff", **small, seed=7, seeds=1, workers=1, out="out", vary={"algorithm_options.limit": [9, 3]})
    assert (
        raised.value.line == 7
        and str(raised.value).startswith("mine.py, line 7")
        and "seed 7: S = " in str(raised.value)
    )
    assert (caplog.text + capfd.readouterr().err).count("runs as Python") == 1
    assert list(Path().glob("pid-*")) and not Path(f"pid-{os.getpid()}").exists()
    stored = tdgui.load_study("out")
    assert (stored.returns[0, 0] == tdgui.train("cliff", **small, seed=7).returns).all()
    assert "error" not in stored.metrics and "greedy_return" in stored.metrics


def test_a_function_that_fails_still_writes_what_was_learned(capsys):
    write(text=AS_PYTHON)
    assert main(["train", "cliff", "--algorithm", "mine.py", "--algorithm-options", "limit=3", "--out", "a.tdrun"]) == 2
    assert "mine.py, line 7" in capsys.readouterr().err and tdgui.load("a.tdrun").steps == 3


def test_algorithms_are_listed(capsys):
    assert main(["list", "algorithms"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "sarsa SARSA Learns the values of the policy that it follows" in lines
