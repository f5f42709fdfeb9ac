"""Lessons, the quiz and the worksheet, in the window."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLabel

import tdgui
from tdgui.gui.lesson.markdown import as_html
from tdgui.gui.views.caption import Caption
from tdgui.settings.sources import bundled

LESSON = """
title = "Mine"
preset = "cliff"
episodes = 5
[[step]]
text = "Press **Next**."
view = "visits"
speed = 5
[[step]]
title = "Later"
at = { episode = 2 }
view = "policy"
show = "path"
plot = "length"
speed = "full speed"
[[step]]
view = "graph"
"""


def test_next_and_back_set_the_moment_the_view_the_plot_and_the_speed(launch):
    Path("mine.toml").write_text(LESSON)
    user = launch("mine.toml")
    window = user.window
    lesson = user.window.lesson

    def shown():
        return user.wait().episodes, window.stage.bar.layer.value(), window.transport.speed_text.text()

    assert shown() == (0, "visits", "5 steps/s") and lesson.text.toPlainText().strip() == "Press Next."
    assert not lesson.buttons["Back"].isEnabled()
    user.click(lesson.buttons["Next"])
    assert shown() == (2, "policy", "full speed") and lesson.title.text() == "Mine: Later"
    assert window.plots.plots[0].kind.value() == "length"
    user.click(lesson.buttons["Back"])
    assert shown() == (0, "visits", "5 steps/s") and user.frame.recorded_episodes == 2
    user.click(lesson.buttons["Next"])
    user.click(lesson.buttons["Next"])
    assert shown()[0] == 2 and not lesson.buttons["Next"].isEnabled()
    assert "step 3: view = 'graph': this task has no such view." in str(user.errors.pop())


def test_each_step_sets_its_own_layout_and_space_stops_at_the_last(launch):
    steps = ['at = "start"', 'plot = "length"', 'inspector = "none"']
    Path("mine.toml").write_text('preset = "cliff"\n' + "".join(f"[[step]]\n{step}\n" for step in steps))
    user = launch("mine.toml")
    window = user.window
    lesson = user.window.lesson

    def plots():
        return [plot.kind.value() for plot in window.plots.plots if plot.isVisible()]

    user.press("Episode")
    assert window.inspector.isVisible()
    user.click(lesson.buttons["Next"])
    user.wait()
    assert not window.inspector.isVisible() and plots() == ["length"]
    lesson.buttons["Next"].setFocus()
    for _ in range(2):
        user.qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Space)
        user.wait()
    assert lesson.isVisible() and lesson.count.text() == "3 of 3"
    user.press("Episode")
    assert not window.inspector.isVisible()
    user.click(lesson.buttons["Close"])
    window.panes.unfold("settings", False)
    user.press("Step")
    assert window.inspector.isVisible() and len(plots()) > 1


def test_a_lessons_runs_have_the_same_names_and_colours_whatever_came_before(launch):
    Path("two.toml").write_text('preset = "cliff"\ntext = "Play."\nruns = [{ alpha = 0.1 }, { alpha = 0.2 }]')
    Path("one.toml").write_text('preset = "cliff"\ntext = "Play."\nepsilon = 0.3')
    user = launch("two.toml")

    def look():
        user.press("Step")  # so that the runs stay in the list
        return [(user.session.frames[n].name, user.session.colours[n]) for n in user.session.latest.on_stage]

    at_first = look()
    for name, expected in [("one.toml", [("SARSA", at_first[0][1])]), ("two.toml", at_first)]:
        user.window.documents.open(name)
        user.wait()
        assert look() == expected
    assert len({frame.name for frame in user.session.frames.values()}) == len(set(user.session.colours.values())) == 5


def test_a_caption_is_shortened_by_whole_phrases(qtbot):
    qtbot.addWidget(caption := Caption())
    wordings = ["episode 1,000 · step 10", "episode 1,000"]
    shown = []
    for width in [*map(caption.fontMetrics().horizontalAdvance, wordings), 20]:
        caption.resize(width, 20)
        caption.put(wordings)
        shown.append(caption.text())
    assert shown == [*wordings, ""]


def test_markdown_loads_and_opens_nothing():
    text = "![a lake](lake.png) <img src='lake.png'> [notes](notes.txt) <https://example.invalid> *so*"
    page = as_html(text)
    assert "<img" not in page and "<a" not in page and "<em>so</em>" in page
    assert "a lake" in page and "notes (notes.txt)" in page


def test_the_quiz_hides_the_update_until_it_is_answered(launch, dialogs, monkeypatch):
    user = launch("cliff", {"algorithm": "q-learning", "initial_q": 8.0, "gamma": 0.75})
    user.menu("Lessons", "Your turn")
    page = user.window.inspector.pages["Your turn"]
    user.click(page.buttons["Next question"])
    frame = user.wait()

    def is_on_show(text):
        return any(text in label.text() for label in user.window.findChildren(QLabel) if label.isVisible())

    # The target is −1 + 0.75 × 8 = 5, and half way there is 6.5.
    assert frame.steps == 1 and frame.turn.question.step.reward == -1
    assert (frame.table == 8).all() and (frame.weights == 8).all() and not is_on_show("6.5")
    user.type(page.target, "five")
    user.type(page.value, "7,5")
    assert user.wait().turn.is_open and is_on_show("'five' is not a number")
    user.type(page.target, "7")
    user.qtbot.keyClick(page.value, Qt.Key.Key_Return)
    assert user.wait().table.min() == 6.5 and is_on_show("leaves out γ") and is_on_show("6.5")

    frame = user.press("Episode")
    run = tdgui.Run("cliff", algorithm="q-learning", initial_q=8.0, gamma=0.75).train(steps=frame.steps - 1)
    assert np.array_equal(frame.table, run.q) and user.session.episodes[frame.number].count == 0
    user.menu("Lessons", "Your turn")
    assert np.array_equal(user.frame.table, run.train(steps=1).q) and user.session.episodes[frame.number].count == 1
    assert user.window.inspector.tabs.tabText(0) == "Update"

    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (2, True))
    dialogs.append("window.html")
    user.menu("Lessons", "Export a worksheet")
    tdgui.worksheet(run, "python.html", questions=2)
    assert Path("window-answers.html").read_bytes() == Path("python-answers.html").read_bytes()


@pytest.mark.thorough
def test_every_step_of_every_lesson_can_be_shown_on_a_projector(user):
    user.window.switches["presenting"].trigger()
    user.window.resize(1280, 720)
    for name in bundled("lessons"):
        user.window.documents.open(name, None, False)
        user.wait()
        for _ in user.window.guide.walk.steps:
            assert user.window.size().toTuple() == (1280, 720) and not user.errors
            assert not user.window.lesson.text.verticalScrollBar().maximum()
            user.window.lesson.buttons["Next"].click()
            user.wait()
