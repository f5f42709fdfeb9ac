"""Workers get the caller's own task, stop when asked, and do not outlive the study."""

import os
import subprocess
import sys
import time
from pathlib import Path
from threading import Event

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.envs.registration import EnvSpec

import tdgui
from tdgui.learning.learners import Learners
from tdgui.learning.loop.rewards import spacing_after
from tdgui.settings.algorithms import BUILT_IN
from tdgui.studies import batches, measuring, runner, training
from tdgui.studies.folder import result_in
from tdgui.studies.sources import design

ONE_STEP = """
import os
import random
import time
from multiprocessing import current_process
import gymnasium

class OneStep(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self):
        self.prize = {prize}

    def reset(self, seed=None, options=None):
        return 0, {{}}

    def step(self, action):
        {then}
        return 1, self.prize, True, False, {{}}
"""
SMALL = {"episodes": 1, "seeds": 2, "workers": 1}


def write_env(path, prize="1", then="pass"):
    Path(path).write_text(ONE_STEP.format(prize=prize, then=then))


@pytest.mark.thorough
def test_workers_get_the_one_layout_that_was_drawn_and_ids_that_only_the_caller_knows(monkeypatch):
    write_env("env.py", prize="random.SystemRandom().random()")
    taxi = gymnasium.spec("Taxi-v4").entry_point
    spec = EnvSpec("Fickle-v0", taxi, max_episode_steps=20, kwargs={"fickle_passenger": True})
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    result = tdgui.study(**SMALL, vary={"alpha": [0.1, 0.5], "env": ["env.py", spec.id]})
    prize = result.run().train().returns[0]
    assert set(result.returns[::2].ravel()) == {prize}
    assert tdgui.Run(result.study.rerun([2]).configurations[0].start).train().returns[0] == prize
    assert result.returns[1, 1] == tdgui.train(env=spec.id, episodes=1, seed=1).returns


def test_a_worker_that_dies_gives_one_message(capfd):
    write_env("env.py", then=f"os.getpid() == {os.getpid()} or os.abort()")
    with pytest.raises(tdgui.EnvError, match="A worker process died"):
        tdgui.study(env="env.py", **SMALL)
    assert not capfd.readouterr().err


def test_workers_end_when_their_parent_is_killed():
    hang = "current_process().name == 'MainProcess' or (open(f'{os.getpid()}.pid', 'w'), time.sleep(600))"
    write_env("env.py", then=hang)
    command = [sys.executable, "-c", f"import tdgui; tdgui.study(env='env.py', **{SMALL})"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent:
        while not (started := list(Path().glob("*.pid"))) and parent.poll() is None:
            time.sleep(0.05)
        worker = psutil.Process(int(started[0].stem))
        parent.kill()
    for _ in range(600):
        if has_ended(worker):
            return
        time.sleep(0.05)
    worker.kill()
    pytest.fail("the worker lived on")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_slices_of_training_stay_short_where_traces_can_grow_long(monkeypatch):
    """However quick the last slice was, the next may have to update every cell on each step."""
    rows = "\n".join(["S" + "." * 99, *["." * 100] * 98, "." * 99 + "G"])
    task = {"env": "tdgui/Grid-v0", "env_options": {"map": rows}, "max_steps": 10**6, "lambda_": 1, "gamma": 1}
    asked = []

    def advance(learners, steps, episodes):
        asked.append(steps - int(learners.now.steps))
        learners.cursors["steps"] = steps
        learners.cursors["spacing"] = spacing_after(steps)

    monkeypatch.setattr(Learners, "advance", advance)
    (batch,) = batches.plan_batches(design(None, task | {"steps": 10**6, "seeds": 1, "evaluate": False}), [[]])
    training.run_batch(batch)
    assert sum(asked) == 10**6 and max(asked) * 100 * 100 * 4 < 2e8


def test_a_cancelled_batch_stops_playing_its_tests(monkeypatch):
    cancel, slices = Event(), []

    def advance(players, steps, episodes):
        cancel.set()
        slices.append(len(players.seeds) * steps)

    monkeypatch.setattr(Learners, "advance", advance)
    learners = design("cartpole", {"eval_episodes": 10**4}).configurations[0].start.learners(range(100))
    with pytest.raises(measuring.Cancelled):
        measuring.Tests(learners, None, cancel, weighted=False).take(np.ones(100, bool))
    assert len(slices) == 1 and slices[0] < 2e6


@pytest.mark.thorough
def test_a_dask_cluster_runs_the_callers_task_and_gives_the_same_results_though_a_worker_dies():
    distributed = pytest.importorskip("distributed")
    plan = design("cliff", {"episodes": 40, "seeds": 400, "vary": {"alpha": [0.1, 0.2, 0.3, 0.5]}})
    expected, result = tdgui.study(plan), result_in(None, plan)
    write_env("env.py", prize="-1")  # the workers' own file of that name
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        Path("caller").mkdir()
        os.chdir("caller")
        write_env("env.py", prize="5")
        assert tdgui.study(env="env.py", episodes=1, seeds=1, scheduler=cluster.scheduler_address).returns.item() == 5
        Path("mine.py").write_text(BUILT_IN["sarsa"].read_text("utf-8"), "utf-8")  # the workers have no such file
        own = tdgui.study("cliff", algorithm="mine.py", episodes=3, seeds=1, scheduler=cluster.scheduler_address)
        assert (own.returns[0, 0] == tdgui.train("cliff", algorithm="sarsa", episodes=3).returns).all()
        victim = next(iter(cluster.workers.values())).process.process
        for _ in runner.carry_out(result, scheduler=cluster.scheduler_address):
            if victim and 0 < result.runs_done < plan.runs:
                victim._process.kill()
                victim = None
    assert victim is None and (result.returns == expected.returns).all()
