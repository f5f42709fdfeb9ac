"""What a study costs besides its training: tests of the greedy policy, and a lesson from the command line."""

import subprocess
import sys
import tempfile
import time

from engine import seconds
from workloads import CART_POLE

import tdgui

TESTED = {
    "taxi": {"env": "Taxi-v4", "episodes": 1000, "eval_every": 10},
    "lake-8x8": {"env": "FrozenLake-v1", "env_options": {"map_name": "8x8"}, "episodes": 2000, "eval_every": 10},
    "cartpole": CART_POLE | {"episodes": 300, "eval_every": 10},
    "maze": {"env": "tdgui/DynaMaze-v0", "algorithm": "sarsa", "gamma": 0.95, "episodes": 30, "eval_every": 1},
}


def periodic_tests(seeds=32):
    def timed(settings):
        return seconds(lambda: tdgui.study(**settings, seeds=seeds, workers=1))

    for name, settings in TESTED.items():
        tested = timed(settings)
        untested = timed(settings | {"eval_every": None})
        each = (tested - untested) / (seeds * settings["episodes"] // settings["eval_every"])
        print(f"{name:10} {tested:.3f} s: {tested / untested:.1f}x the study without tests, {each * 1e6:.0f} µs a test")


def lesson():
    def run(*arguments):
        subprocess.run([sys.executable, *arguments], capture_output=True, check=True)

    def dyna():
        with tempfile.TemporaryDirectory() as folder:
            run("-m", "tdgui", "study", "dyna", "--out", folder)

    libraries = "import gymnasium, matplotlib.figure, numba, pydantic.main, scipy.sparse.csgraph, scipy.special"
    whole = seconds(dyna, time.perf_counter)
    loading = seconds(lambda: run("-c", libraries), time.perf_counter)
    print(f"tdgui study dyna: {whole:.1f} s, {whole / loading:.1f}x the time to import its libraries")
