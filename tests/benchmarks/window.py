"""Launch times, and the window's frames while it trains flat out. Each is timed in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
from engine import seconds
from scaling import room
from workloads import CART_POLE, FROZEN_LAKE, MOUNTAIN_CAR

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
import os
from tdgui import gui
from tdgui.gui.window import Window

def show(window):
    def leave():
        if window.session.frame and window.session.frame.steps:
            window.session.worker.warmer.close()
            os._exit(0)

    window.setVisible(True)
    window.transport.commands["Step"].trigger()
    window.session.changed.connect(leave)

Window.show = show
gui.launch(None, {})
"""
FIRST_USE = "first use"
CASES = {
    "10 million episodes": (FROZEN_LAKE | {"episodes": 10_000_000}, []),
    "CartPole": (CART_POLE | {"steps": 60_000_000}, []),
    "200x200 grid": (room(200) | {"steps": 80_000_000}, []),
    "tiles": (MOUNTAIN_CAR | {"steps": 30_000_000}, []),
    "a graph": ({"env": "tdgui/RecyclingRobot-v0", "gamma": 0.9, "steps": 100_000_000}, []),
    "four side by side": ({"env": "CliffWalking-v1", "steps": 30_000_000}, ["sarsa", "expected-sarsa", "double-q"]),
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
        return seconds(partial(python, *arguments), time.perf_counter)

    ours = wall("-m", "tdgui", "--help")
    theirs = wall("-c", "import numpy, pydantic")
    print(f"tdgui --help: {ours:.2f} s, {ours / theirs:.2f}x importing numpy and pydantic")
    ours = wall("-c", FIRST_STEP)
    theirs = wall("-c", EMPTY_WINDOW)
    whole = seconds(partial(python, "-c", EMPTY_WINDOW, ALSO=LOADED_LATE), time.perf_counter)
    print(f"Launch to first step, warm: {ours:.2f} s, {ours / theirs:.2f}x an empty window with the same imports;")
    print(f"  {ours / whole:.2f}x one that also imports what those libraries load on first use")
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        python("-c", FIRST_STEP, NUMBA_CACHE_DIR=cache)
        print(f"The first launch ever, to first step: {time.perf_counter() - began:.1f} s", flush=True)
        python(__file__, FIRST_USE, NUMBA_CACHE_DIR=cache)


def frames():
    for case in CASES:
        python(__file__, case)


def wait(condition, interval=1):
    """Runs the window until `condition(seconds so far)`. Returns the gaps between a timer's ticks."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    ticks = [time.perf_counter()]
    loop = QEventLoop()

    def tick():
        ticks.append(time.perf_counter())
        if condition(ticks[-1] - ticks[0]):
            loop.quit()

    timer = QTimer(timerType=Qt.TimerType.PreciseTimer, interval=interval)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return np.diff(ticks)


def settle(session):
    """Waits until nothing is going on, nor being compiled in the background."""
    worker = session.worker

    def is_settled(spent):
        warming = worker.warmer.process and worker.warmer.process.poll() is None
        return spent > 0.3 and worker.idle and not (worker.commands or session.jobs or warming)

    wait(is_settled, 20)


def in_the_window(settings, script):
    from PySide6.QtCore import QTimer

    from tdgui import gui
    from tdgui.gui.window import Window

    def run_script(window):
        settle(window.session)
        script(window)
        sys.stdout.flush()
        os._exit(0)

    def show(window):
        window.setVisible(True)
        QTimer.singleShot(0, partial(run_script, window))

    Window.show = show
    gui.launch(None, settings)


def first_use(window):
    """In a second launch, from choosing an algorithm to seeing its first step."""
    session = window.session
    for algorithm in ("sarsa", "sarsa-lambda", "dyna-q", "speedy-q", "true-online-sarsa", "tree-backup", "dyna-q-plus"):
        before = session.frame.number
        session.apply({"algorithm": algorithm})
        window.transport.commands["Step"].trigger()
        spent = wait(lambda _, before=before: session.frame.number != before and session.frame.steps, 10).sum()
        print(f"  The first use of {algorithm}: {spent:.2f} s")
        settle(session)


def flat_out(case):
    """A frame's time is how long the window's thread goes without answering a 1 ms timer."""
    import tdgui

    settings, beside = CASES[case]
    headless = 0
    kept = []  # as the window keeps its runs, or each would reuse the memory of the one before
    for each in (settings, *(settings | {"algorithm": algorithm} for algorithm in beside)):
        tdgui.Run(**each).step()
        began = time.perf_counter()
        kept.append(tdgui.train(**each))
        headless += time.perf_counter() - began
    kept.clear()

    def add_beside(algorithm, workspace):
        workspace.side_by_side([live.number for live in workspace.on_stage], {"algorithm": algorithm})

    def script(window):
        session = window.session
        transport = window.transport
        play = transport.commands["Play"].trigger
        for algorithm in beside:
            session.do(partial(add_beside, algorithm))
        transport.commands["Step"].trigger()
        session.do(lambda workspace: workspace.current.run.evaluate_quickly())  # loads the kernels that test
        transport.speed.triggerAction(transport.speed.SliderAction.SliderToMaximum)
        settle(session)
        play()
        spent = wait(lambda _: session.frame.finished and not session.moving, 20).sum()  # the 1 ms timer would slow it
        gaps = []
        pauses = []
        for _ in range(8):
            play()
            gaps += wait(lambda spent: spent > 0.4).tolist()  # the run may reach its budget meanwhile
            session.do(lambda workspace: workspace.pause())
            pauses.append(wait(lambda _: not session.moving).sum())
        busy = np.array([gap for gap in gaps if gap > 0.002])
        print(
            f"{case:20} {headless / spent:.2f}x headless; {np.mean(busy <= 0.033):.1%} "
            f"of {len(busy)} frames within 33 ms "
            f"(median {np.median(busy) * 1000:.0f}, worst {busy.max() * 1000:.0f}); "
            f"Pause within {max(pauses) * 1000:.0f} ms"
        )

    in_the_window(settings, script)


if __name__ == "__main__":
    if sys.argv[1] == FIRST_USE:
        in_the_window({}, first_use)
    else:
        flat_out(sys.argv[1])
