"""Steps a second through the public API, with episodes recorded."""

import math
import shlex
import statistics
import subprocess
import time
from collections import Counter

import gymnasium
import numpy as np

import tdgui
from tdgui.worlds.known import TASKS

ANGLE, SPIN = math.radians(24), math.radians(50)
RANGES = [(-4.8, 4.8), (-0.5, 0.5), (-ANGLE, ANGLE), (-SPIN, SPIN)]
WORKLOADS = {
    "W1": {"env": "FrozenLake-v1", "alpha": 0.8, "gamma": 0.95},
    "W2": {"env": "Taxi-v4", "algorithm": "sarsa", "lambda_": 0.9, "trace": "clearing", "gamma": 0.95},
    "W3": {"env": "CartPole-v1", "buckets": [1, 1, 6, 12], "ranges": RANGES, "bucket_rule": "nearest", "gamma": 0.98},
}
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
PEERS = {}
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


def beside_peers(workload, ours):
    line = f"{workload:6} {ours / 1e6:6.1f}M steps/s"
    for name, command in PEERS.items():
        done = subprocess.run([*shlex.split(command), workload], capture_output=True, text=True)
        if done.returncode == 0:
            theirs = float(done.stdout.split()[-1])
            line += f" | {ours / theirs:,.2f}x {name} ({theirs:,.0f})"
    print(line, flush=True)


def runs():
    for name, settings in WORKLOADS.items():
        beside_peers(name, rate(10_000_000, **settings))
    for name in ("W1", "W3"):

        def study(workers, name=name):
            tdgui.study(**WORKLOADS[name], steps=50_000, seeds=256, workers=workers)

        beside_peers(f"W4-{name}", 256 * 50_000 / seconds(lambda: study(1)))
        one, two = (seconds(lambda workers=workers: study(workers), time.perf_counter, 7) for workers in (1, 2))
        print(f"       two cores: {one / two:.2f}x one")


def methods():
    """A world's physics is what a step of Q-learning costs there beyond its cost in W1."""
    w1, slowest = 1 / rate(10_000_000, **WORKLOADS["W1"]), {}
    for task in TASKS:
        physics = max(1 / rate(1_000_000, env=task) - w1, 0) if tdgui.Run(env=task).world.model is None else 0
        for name, method in METHODS.items():
            cost = (1 / rate(500_000, env=task, **method) - physics) / (1 + method.get("planning_steps", 0))
            slowest[name] = min(slowest.get(name, (math.inf,)), (w1 / max(cost, w1), task))
    for name, (ratio, task) in slowest.items():
        print(f"{name:20} {ratio:.2f}x W1 at the worst, on {task}")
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


def own_algorithms():
    for name in ("W1", "W3"):
        built_in, own = (rate(10_000_000, **WORKLOADS[name], algorithm=a) for a in ("q-learning", as_in_tutorials))
        print(f"{name:6} a user's Q-learning: {own / built_in:.2f}x the built-in")
    print(f"W1     one that runs as Python: {rate(20_000, **WORKLOADS['W1'], algorithm=uncompilable):,.0f} steps/s")


def python_environments(steps=100_000):
    for task in ("FrozenLake-v1", "Taxi-v4", "CartPole-v1"):
        env = gymnasium.make(task)
        actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

        def bare(env=env, actions=actions):
            env.reset(seed=0)
            for action in actions:
                _, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    env.reset()

        loop = steps / seconds(bare)
        same, learning = (rate(steps, env=env, epsilon=epsilon) / loop for epsilon in (1, 0.1))
        print(f"{task:14} {learning:.2f}x its bare loop of {loop:,.0f} steps/s; {same:.2f}x when it too acts at random")
