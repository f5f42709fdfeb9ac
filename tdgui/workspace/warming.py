"""Compiling the usual algorithms for the task on show before they are chosen.

Another process does it at a low priority, so it takes neither the compiler nor Python's lock from the window.
What it compiles reaches the window through the cache on disk.
"""

import hashlib
import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tdgui.compiled import cache
from tdgui.errors import InputError
from tdgui.run import Run
from tdgui.settings.features import Basis

# The likeliest first. Between them they have most of the parts that any other algorithm needs.
USUAL_ALGORITHMS = (
    *("sarsa", "q-learning", "expected-sarsa"),
    *("q-lambda", "sarsa-lambda", "double-q", "n-step-sarsa", "dyna-q", "monte-carlo"),
    *("prioritized-sweeping", "actor-critic"),
)
# These follow, on features. They have most of the parts that any kind of features needs.
LINEAR_ALGORITHMS = ("sarsa", "q-learning", "expected-sarsa", "sarsa-lambda", "n-step-sarsa", "actor-critic")
CONTINUOUS_FEATURES = {"tilings": 8}
DISCRETE_FEATURES = {"features": {"kind": "polynomial", "order": 1}}  # they are listed, so any kind has the same loop
# The settings on which a compiled loop can depend, besides the algorithm.
TASK_SETTINGS = ("env", "env_options", "action_mask", "exploring_starts", "buckets", "ranges", "tilings", "features")
NICENESS = 10  # at the lowest priority, 19, a busy machine would never get to it
WINDOWS_FLAGS = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) | getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Warmer:
    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._marker: Path | None = None  # of the latest process
        self._last_settings: object = None

    def follow(self, run: Run) -> None:
        """Starts compiling for this run's task, unless that has been done. It is cheap to call often."""
        if run.settings is self._last_settings:
            return
        self._last_settings = run.settings
        if _has_users_code(run):
            return
        marker = _marker_of(run)
        if marker == self._marker:
            return
        with suppress(OSError):  # the algorithms are then compiled when they are chosen
            if not marker.exists() and os.access(cache.FOLDER, os.W_OK):
                self.close()
                self._marker = marker
                self._start(run, marker)

    def _start(self, run: Run, marker: Path) -> None:
        task = {name: getattr(run.settings, name) for name in (*TASK_SETTINGS, "exploration")}
        runs = [task | {"algorithm": algorithm} for algorithm in USUAL_ALGORITHMS]
        if not run.features:
            features = CONTINUOUS_FEATURES if run.world.buckets.continuous else DISCRETE_FEATURES
            runs += [task | features | {"algorithm": algorithm} for algorithm in LINEAR_ALGORITHMS]
        with tempfile.TemporaryFile() as job:  # a pipe could fill, and keep us waiting
            pickle.dump((runs, marker), job)
            job.seek(0)
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=job,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                creationflags=WINDOWS_FLAGS,
            )
        if hasattr(os, "setpriority"):
            os.setpriority(os.PRIO_PROCESS, self.process.pid, NICENESS)

    def close(self) -> None:
        """What has been compiled is kept, and the rest is done when the task is next on show."""
        if self.process:
            self.process.kill()
            self.process.wait()


def _has_users_code(run: Run) -> bool:
    """Whether the task or its features come from a user's code or files, which are never opened in the background."""
    own_features = not isinstance(run.settings.features, Basis | None)
    return bool(run.world.in_python or run.world.own_functions or own_features)


def _marker_of(run: Run) -> Path:
    """The file that says that the work is done. Tasks that share their loops share it, as all small grids do."""
    world = run.world
    features = run.features and (run.features.tilings, bool(run.features.listed))
    kind = world.dynamics.name, world.shape[1], world.allowed is None, features, run.settings.exploration
    return cache.FOLDER / f"warmed-{hashlib.sha256(repr(kind).encode()).hexdigest()[:16]}"


def _compile_usual_algorithms() -> None:
    runs, marker = pickle.load(sys.stdin.buffer)
    for settings in runs:
        with suppress(InputError):  # it does not suit this task
            Run(**settings).learners.compile()
    marker.touch()


if __name__ == "__main__":
    _compile_usual_algorithms()
