"""Launch times, and the window's frames while it trains flat out. Each is timed in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
from engine import WORKLOADS, seconds
from scaling import room

EMPTY_WINDOW = """
import os, gymnasium, numba, numpy, pydantic, pygame, pyqtgraph
from PySide6.QtWidgets import QApplication, QMainWindow
for name in os.environ.get("ALSO", "").split():
    __import__(name)
app = QApplication([]); window = QMainWindow(); window.show(); app.processEvents(); os._exit(0)
"""
LOADED_LATE = (
    "pydantic.main pydantic.fields gymnasium.wrappers gymnasium.envs.toy_text scipy.linalg numba.np.arraymath "
    "numba.np.random.generator_methods numba.cpython.unicode numba.typed.typeddict"
)
FIRST_STEP = """
import os, time
from tdgui import gui
from tdgui.gui.window import Window

def show(window):
    window.setVisible(True)
    window.transport.commands["Step"].trigger()
    window.session.changed.connect(lambda: window.session.frame and window.session.frame.steps and os._exit(0))

Window.show = show
gui.launch(None, {})
"""
NEW_METHOD = """
import time, tdgui
tdgui.Run().step()
for method in ({"algorithm": "sarsa"}, {"lambda_": 0.9}, {"n_step": 3}, {"planning_steps": 3}, {"exploration": "ucb"}):
    began = time.perf_counter(); tdgui.Run(**method).step()
    print(f"  then {method}: {time.perf_counter() - began:.1f} s")
"""
CASES = {
    "10 million episodes": (WORKLOADS["W1"] | {"episodes": 10_000_000}, []),
    "CartPole": (WORKLOADS["W3"] | {"steps": 150_000_000}, []),
    "200x200 grid": (room(200) | {"steps": 200_000_000}, []),
    "four side by side": ({"env": "CliffWalking-v1", "steps": 60_000_000}, ["sarsa", "expected-sarsa", "double-q"]),
}


def python(*arguments, **variables):
    with tempfile.TemporaryDirectory() as home:
        quiet = {"TDGUI_HOME": home, "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
        subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | quiet | variables,
            check=True,
            stdout=subprocess.DEVNULL if "--help" in arguments else None,
        )


def launch():
    def wall(*arguments):
        return seconds(partial(python, *arguments), time.perf_counter, 9)

    ours, theirs = wall("-m", "tdgui", "--help"), wall("-c", "import numpy, pydantic")
    print(f"tdgui --help: {ours:.2f} s, {ours / theirs:.2f}x importing numpy and pydantic")
    ours, theirs = wall("-c", FIRST_STEP), wall("-c", EMPTY_WINDOW)
    whole = seconds(partial(python, "-c", EMPTY_WINDOW, ALSO=LOADED_LATE), time.perf_counter, 9)
    print(f"Launch to first step, warm: {ours:.2f} s, {ours / theirs:.2f}x an empty window with the same imports;")
    print(f"  {ours / whole:.2f}x one that also imports what those libraries load on first use")
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        python("-c", FIRST_STEP, NUMBA_CACHE_DIR=cache)
        print(f"The first launch ever, to first step: {time.perf_counter() - began:.1f} s", flush=True)
    with tempfile.TemporaryDirectory() as cache:
        python("-c", NEW_METHOD, NUMBA_CACHE_DIR=cache)


def frames():
    for case in CASES:
        python(__file__, case)


def measure(case):
    """A frame's time is how long the window's thread goes without answering a 1 ms timer."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    import tdgui
    from tdgui import gui
    from tdgui.gui.window import Window

    settings, beside = CASES[case]
    headless = sum(
        seconds(partial(tdgui.train, **settings, algorithm=a), time.perf_counter, 1) for a in ["q-learning", *beside]
    )

    def wait(condition, interval=1):
        gaps, loop, timer = (
            [time.perf_counter()],
            QEventLoop(),
            QTimer(timerType=Qt.TimerType.PreciseTimer, interval=interval),
        )
        timer.timeout.connect(lambda: (gaps.append(time.perf_counter()), condition(gaps[-1] - gaps[0]) and loop.quit()))
        timer.start()
        loop.exec()
        timer.stop()
        return np.diff(gaps)

    def script(window):
        session, play = window.session, window.transport.commands["Play"].trigger
        wait(lambda spent: spent > 1 and session.worker.idle)
        for algorithm in beside:
            session.do(
                lambda workspace, a=algorithm: workspace.side_by_side(
                    [t.number for t in workspace.group], {"algorithm": a}
                )
            )
        window.transport.commands["Episode"].trigger()
        window.transport.speed.triggerAction(window.transport.speed.SliderAction.SliderToMaximum)
        wait(lambda spent: spent > 4 and session.worker.idle)
        play()
        spent = wait(lambda _: session.frame.finished and not session.moving, 20).sum()  # the 1 ms timer would slow it
        play()  # for as long again
        gaps = np.append(wait(lambda _: session.moving), wait(lambda _: not session.moving))
        pauses, busy = [], gaps[gaps > 0.002]
        for _ in range(10):
            play()
            wait(lambda spent: spent > 0.2 and session.moving)
            play()
            pauses.append(wait(lambda _: not session.moving).sum())
        print(
            f"{case:20} {headless / spent:.2f}x headless; {np.mean(busy <= 0.033):.1%} "
            f"of {len(busy)} frames within 33 ms "
            f"(median {np.median(busy) * 1000:.0f}, worst {busy.max() * 1000:.0f}); "
            f"Pause within {max(pauses) * 1000:.0f} ms",
            flush=True,
        )
        os._exit(0)

    Window.show = lambda window: (window.setVisible(True), QTimer.singleShot(0, partial(script, window)))
    gui.launch(None, settings)


if __name__ == "__main__":
    measure(sys.argv[1])
