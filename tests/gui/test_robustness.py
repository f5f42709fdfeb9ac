import gc
import os
import random
import threading
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtWidgets import QApplication
from support import python

import tdgui
from tdgui.gui.widgets import Choice
from tdgui.learning.learners import Learners
from tdgui.workspace import readings
from tdgui.workspace.run_list import MOST_SIDE_BY_SIDE
from tdgui.workspace.workspace import Workspace

CLOSING = """
import sys
from PySide6.QtCore import QTimer
from tdgui import gui
from tdgui.gui.window import Window

def show(window):
    window.setVisible(True)
    timer = QTimer(window, interval=5)
    timer.timeout.connect(lambda: "Compiling" in window.status.currentMessage() and (print("said so"), window.close()))
    timer.start()

Window.show = show
sys.exit(gui.launch(None, {}))
"""


@pytest.mark.parametrize("moment", ["at once", "paused", "training", "watching", "in a study"])
def test_the_window_closes_cleanly(launch, moment):
    user = launch("frozenlake", {"episodes": 10**12}, wait=moment != "at once")
    if moment == "training":
        user.start()
    if moment == "watching":
        user.click(user.window.transport.buttons["Watch"])
        user.sync()
    if moment == "in a study":
        user.menu("View", "Study")
        user.start_study()
        user.until(lambda: user.window.study.running.job.result)
    assert user.window.close() and user.session.worker.isFinished()


def test_the_first_launch_says_that_it_is_compiling_and_closes_cleanly_meanwhile(tmp_path):
    done = python("-c", CLOSING, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cold")})
    assert (done.returncode, "said so" in done.stdout, "Traceback" in done.stderr) == (0, True, False)


def test_a_silent_worker_is_reported_until_it_answers_but_a_slow_compiler_is_not(user, monkeypatch, qtbot):
    monkeypatch.setattr("tdgui.gui.training.session.SILENT_SECONDS", 0.3)
    user.session._watchdog.setInterval(20)
    banner = user.window.banner
    alarms = []
    user.session.unanswered.connect(alarms.append)
    released = threading.Event()
    user.session.do(lambda _: released.wait(60))
    user.until(lambda: banner.isVisible() and "has not answered" in banner.text.text())
    released.set()
    user.until(banner.isHidden)

    released.clear()
    monkeypatch.setattr(Learners, "compiled", property(lambda _: released.is_set()))
    monkeypatch.setattr(Learners, "compile", lambda _: released.wait(60))
    user.until(lambda: "Compiling" in user.window.status.currentMessage())
    qtbot.wait(50)
    alarms.clear()
    qtbot.wait(500)
    released.set()
    assert True not in alarms


def array_bytes():
    """The size of all the NumPy arrays that are alive. The collector knows only of what holds them."""
    held = gc.get_referents(*gc.get_objects())
    held += gc.get_referents(*(each for each in held if type(each) in (dict, tuple) and not gc.is_tracked(each)))
    arrays = (each.base if type(each.base) is np.ndarray else each for each in held if type(each) is np.ndarray)
    return sum({id(each): each.nbytes for each in arrays}.values())


def make_the_parts_that_are_made_on_first_use(user):
    """The window keeps these, so one that first appeared in a later round would be counted as left over."""
    window = user.window
    user.menu("View", "Study tab")
    user.menu("View", "Run tab")
    for run in range(1, MOST_SIDE_BY_SIDE):
        group = user.session.latest.on_stage
        user.session.do(partial(Workspace.side_by_side, numbers=group, overrides={"alpha": run / 100}))
        user.wait()
    assert len(window.stage.run_views) == MOST_SIDE_BY_SIDE

    size = window.plots.size()
    window.plots.resize(2000, 1000)
    assert len(window.plots.plots) == 6  # two rows of three, the most that there can be
    window.plots.resize(size)
    window.documents.open("cheese-maze")
    user.wait()


@pytest.mark.parametrize("count", [100, pytest.param(700, marks=pytest.mark.thorough)])
def test_random_actions(launch, qtbot, count):
    """Nothing may go wrong but a refusal of bad input, and once the runs are removed, nothing may be left over."""
    user = launch("cheese-maze")
    rng = random.Random(int(os.environ.get("MONKEY_SEED", 0)))
    window = user.window
    commands = [action for text, action in window.transport.commands.items() if not text.endswith("…")]
    presets = ["cheese-maze", "cliff", "frozenlake", "taxi", "tutorial-cartpole", "random-walk", "traces"]
    algorithms = ["q-learning", "sarsa", "sarsa-lambda", "td"]

    def pick(choice):
        plain = [i for i, text in enumerate(choice.options.values()) if not text.endswith("…")]
        if choice is window.panel.form.editors["algorithm"]:  # each has to be compiled for each task
            plain = [i for i, name in enumerate(choice.options) if name in algorithms]
        if plain and choice not in (window.presets, window.panel.form.editors["env"]):
            place = rng.choice(plain)
            choice.setCurrentIndex(place)
            choice.activated.emit(place)

    def poke(view):
        qtbot.mouseClick(
            view, Qt.MouseButton.LeftButton, pos=QPoint(rng.randrange(view.width()), rng.randrange(view.height()))
        )

    def open_a_tab():
        tab = rng.randrange(4)
        if window.inspector.tabs.isTabVisible(tab):
            window.inspector.tabs.setCurrentIndex(tab)

    def edit():
        key = rng.choice(["gamma", "lambda", "alpha", "epsilon", "n_step", "episodes", "seed", "max_steps"])
        user.set(key, rng.choice(["0", "0.5", "1", "3", "-1", "", "x", "40"]))

    moves = {
        lambda: rng.choice(commands).trigger(): 30,
        lambda: pick(rng.choice([c for c in window.findChildren(Choice) if c.isVisible()])): 10,
        lambda: poke(rng.choice([window.stage.current.world, window.stage.current.learned.map])): 10,
        lambda: poke(window.plots.plots[0].view.plot.viewport()): 3,
        lambda: window.plots.timeline.setValue(rng.randrange(window.plots.timeline.maximum() + 1)): 4,
        lambda: window.transport.speed.setValue(rng.randrange(16)): 3,
        open_a_tab: 6,
        lambda: qtbot.keyClick(
            window.stage.current.world, rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Right, Qt.Key.Key_2])
        ): 5,
        lambda: rng.choice([window.stage.bar.path, window.stage.bar.wrong]).click(): 2,
        lambda: rng.choice(list(window.inspector.editor.brushes.values())).click(): 1,
        lambda: window.runs.items.setCurrentRow(rng.randrange(window.runs.items.count())): 2,
        lambda: rng.choice(window.runs.menu.actions()).trigger(): 1,
        lambda: window.documents.open(rng.choice(presets)): 2,
        lambda: rng.choice(list(window.switches.values())).trigger(): 0.2,
        window.runs.remove: 4,
        edit: 6,
    }

    def play_round(count):
        for move in rng.choices(list(moves), list(moves.values()), k=count):
            move()
            if rng.random() < 0.2:
                user.sync()
            else:
                QApplication.processEvents()
        window.documents.open("cheese-maze")
        user.wait()
        while len(user.session.frames) > 1:
            window.runs.remove()
            user.wait()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert all(isinstance(error, tdgui.InputError) for error in user.errors), user.errors
        user.errors.clear()
        user.session.do(lambda workspace: workspace.removed.clear())  # those that Undo remove could bring back
        user.wait()
        gc.collect()
        return sum(type(each) is tdgui.Run for each in gc.get_objects()), len(QApplication.allWidgets()), array_bytes()

    make_the_parts_that_are_made_on_first_use(user)
    runs, widgets, size = play_round(count)
    later_runs, later_widgets, later_size = play_round(count)
    assert later_runs <= runs + 1 and later_widgets < widgets + 60 and later_size < size + 10e6


def test_a_frame_that_cannot_be_made_is_reported_once(user, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(readings, "scene_of", lambda *_: [][0])
        user.start()
        for _ in range(5):
            user.sync()
        user.until(lambda: user.session.worker.idle)
        assert [type(error) for error in user.errors] == [IndexError]
        user.errors.clear()
    assert user.press("Step").step is not None


def test_flat_out_every_frame_has_its_last_step_and_the_run_is_the_headless_one(launch):
    user = launch("frozenlake", {"steps": 10**10})
    frames = []
    user.session.changed.connect(lambda: frames.append(user.frame))
    user.start()
    user.until(lambda: len({frame.steps for frame in frames}) > 3)
    paused = user.press("Play")
    assert all(frame.step is not None for frame in frames if frame.steps)
    headless = tdgui.Run("frozenlake", steps=10**10).train(steps=paused.steps)
    assert paused.step.state == headless.last_step.state and paused.episodes == headless.episodes
    assert np.array_equal(paused.table, headless.q)
