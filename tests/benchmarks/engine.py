"""Steps a second through the public API, with episodes recorded."""

import math
import statistics
import subprocess
import time
from collections import Counter
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from workloads import CART_POLE, FROZEN_LAKE, MOUNTAIN_CAR, WORKLOADS

import tdgui
from tdgui.worlds.known import TASKS

TRACED = {"algorithm": "sarsa", "lambda_": 0.9}
METHODS = {
    **{name: {"algorithm": name} for name in ("sarsa", "expected-sarsa", "q-learning", "double-q", "monte-carlo")},
    **{trace: TRACED | {"trace": trace} for trace in ("accumulating", "replacing", "clearing", "dutch")},
    "watkins": {"lambda_": 0.9},
    "expected traces": TRACED | {"algorithm": "expected-sarsa"},
    "8-step sarsa": {"algorithm": "sarsa", "n_step": 8},
    "8-step tree backup": {"n_step": 8},
    "dyna 10": {"planning_steps": 10},
    "softmax": {"exploration": "softmax"},
    "ucb": {"exploration": "ucb"},
    "visit schedules": {"alpha": {"kind": "visits", "power": 0.7}, "epsilon": {"kind": "visits", "n0": 100}},
    "episode schedules": {
        key: {"kind": "exponential", "start": 1, "end": 0.1, "rate": 0.01} for key in ("alpha", "epsilon")
    },
    "prediction": {"policy": "random"},
}
PEERS = {}  # the words of each one's command, by its name
OWN_TASK = Path(__file__).with_name("own_lake.py")
SEEN = Counter()  # numba cannot compile a function that uses it


def seconds(job, clock=time.process_time, repeats=3):
    """The median, after one run that warms up."""
    times = []
    for _ in range(repeats + 1):
        began = clock()
        job()
        times.append(clock() - began)
    return statistics.median(times[1:])


def rate(steps, **settings):
    return steps / seconds(lambda: tdgui.train(steps=steps, **settings))


def beside_peers(workload, ours, length):
    """`length` is the mean of our episodes. A peer that learns the same has about the same."""
    print(f"{workload:24} {ours / 1e6:6.1f}M steps/s, episodes of {length:.1f} steps", flush=True)
    for name, command in PEERS.items():
        done = subprocess.run([*command, workload], capture_output=True, text=True)
        if done.returncode:
            print(f"  {name} failed: {done.stderr.strip().splitlines()[-1:]}")
            continue
        *remarks, last_line = done.stdout.strip().splitlines()
        theirs = float(last_line.split()[-1])
        about = ", ".join([f"{theirs / 1e6:.3g}M steps/s", *remarks[-1:]])
        print(f"  {ours / theirs:,.2f}x {name} ({about})", flush=True)


def runs():
    for name, (settings, steps, seeds) in WORKLOADS.items():
        if seeds == 1:
            length = steps / tdgui.train(**settings, steps=steps).episodes
            beside_peers(name, rate(steps, **settings), length)


def many_seeds():
    for name, (settings, steps, seeds) in WORKLOADS.items():
        if seeds > 1:
            study = partial(tdgui.study, **settings, steps=steps, seeds=seeds)
            episodes = [tdgui.train(**settings, steps=steps, seed=seed).episodes for seed in range(32)]
            beside_peers(name, seeds * steps / seconds(partial(study, workers=1)), steps / statistics.mean(episodes))
            one, two = (seconds(partial(study, workers=workers), time.perf_counter) for workers in (1, 2))
            print(f"  two cores: {one / two:.2f}x one")


def methods():
    """A world's physics is what a step of Q-learning costs there beyond its cost on FrozenLake."""
    lake = 1 / rate(10_000_000, **FROZEN_LAKE)
    slowest = {}
    for task in TASKS:
        physics = max(1 / rate(1_000_000, env=task) - lake, 0) if tdgui.Run(env=task).world.model is None else 0
        for name, method in METHODS.items():
            cost = (1 / rate(500_000, env=task, **method) - physics) / (1 + method.get("planning_steps", 0))
            slowest[name] = min(slowest.get(name, (math.inf,)), (lake / max(cost, lake), task))
    for name, (ratio, task) in slowest.items():
        print(f"{name:20} {ratio:.2f}x Q-learning on FrozenLake at the worst, on {task}")
    for task, few, many in (
        ("CartPole-v1", [5, 5, 5, 8], [25, 25, 40, 40]),
        ("MountainCar-v0", [25, 40], [1000, 1000]),
    ):
        small, large = (rate(10_000_000, env=task, buckets=buckets, **TRACED) for buckets in (few, many))
        print(f"traces on a million rows: {large / small:.2f}x a thousand rows, on {task}")


def as_in_tutorials(Q, state, action, reward, next_state, terminated, alpha, gamma):
    best = 0 if terminated else np.max(Q[next_state, :])
    Q[state][action] = Q[state][action] + alpha * (reward + gamma * best - Q[state][action])


def uncompilable(Q, state, action, reward, next_state, terminated, alpha, gamma):
    best = 0 if terminated else Q[next_state].max()
    SEEN[state] += 1
    Q[state, action] += alpha * (reward + gamma * best - Q[state, action])


def own_code(steps=5_000_000):
    for settings in (FROZEN_LAKE, CART_POLE):
        built_in, own = (rate(steps, **settings, algorithm=a) for a in ("q-learning", as_in_tutorials))
        print(f"A user's Q-learning: {own / built_in:.2f}x the built-in, on {settings['env']}")
    print(f"One that runs as Python: {rate(10_000, **FROZEN_LAKE, algorithm=uncompilable):,.0f} steps/s")
    own_lake = FROZEN_LAKE | {"env": str(OWN_TASK)}
    print(f"FrozenLake as a user's functions: {rate(steps, **own_lake) / rate(steps, **FROZEN_LAKE):.2f}x the built-in")
    study = partial(tdgui.study, steps=50_000, seeds=256, workers=1, evaluate=False)
    print(f"  on 256 seeds: {seconds(partial(study, **FROZEN_LAKE)) / seconds(partial(study, **own_lake)):.2f}x")


def acting(calls=10_000):
    cases = {
        "FrozenLake": FROZEN_LAKE,
        "Taxi, with its mask": {"env": "Taxi-v4", "action_mask": True},
        "Blackjack": {"env": "Blackjack-v1"},
        "CartPole": CART_POLE,
        "Mountain Car, 8 tilings": MOUNTAIN_CAR,
    }
    step = seconds(partial(bare_loop, gymnasium.make("FrozenLake-v1"), [1] * calls))
    for name, settings in cases.items():
        run = tdgui.Run(**settings)
        space = gymnasium.make(settings["env"]).observation_space
        space.seed(0)
        observations = [space.sample() for _ in range(calls)]
        spent = seconds(lambda run=run, observations=observations: list(map(run.act, observations)))
        print(f"run.act, {name:24} {spent / calls * 1e6:4.1f} µs, {spent / step:.2f}x a step of Gymnasium's FrozenLake")


def bare_loop(env, actions):
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def python_environments(steps=30_000):
    for task in ("FrozenLake-v1", "Taxi-v4", "CartPole-v1"):
        env = gymnasium.make(task)
        actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
        loop = steps / seconds(partial(bare_loop, env, actions))
        same, learning = (rate(steps, env=env, epsilon=epsilon) / loop for epsilon in (1, 0.1))
        print(f"{task:14} {learning:.2f}x its bare loop of {loop:,.0f} steps/s; {same:.2f}x when it too acts at random")
