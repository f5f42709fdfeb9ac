"""An MDP on paper, typed into the window and replayed by hand."""

import csv
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

import tdgui

HEADER = "state,action,next_state,probability,reward\n"
ROBOT = [
    "high,search,high,0.8,2",
    "high,search,low,0.2,2",
    "high,wait,high,1,1",
    "low,search,low,0.6,2",
    "low,search,high,0.4,-3",
    "low,wait,low,1,1",
    "low,recharge,high,1,0",
]
CONTROL = Qt.KeyboardModifier.ControlModifier


class Teacher:
    def __init__(self, user):
        self.user = user
        self.page = user.window.inspector.table_page
        self.view = self.page.view
        self.pad = user.window.stage.pad

    def type(self, *cells):
        """Each is followed by Tab. The keys go where a keyboard's would."""
        for cell in cells:
            for key in [*cell, Qt.Key.Key_Tab]:
                self.user.qtbot.keyClick(self.view.indexWidget(self.view.currentIndex()) or self.view, key)

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.user.qtbot.keyClick(self.view, Qt.Key.Key_V, CONTROL)

    def press(self, options, words):
        self.user.click(next(button for button in options.buttons if button.text().startswith(words)))
        return self.user.wait()

    def drive(self, action, next_state):
        self.press(self.pad.action_options, action)
        return self.press(self.pad.outcome_options, next_state)

    @property
    def rows(self):
        return [",".join(row[:5]) for row in self.page.table.rows]

    @property
    def graph(self):
        return self.user.window.stage.current.picture

    def written(self, ink):
        return {text.text for text in self.graph.texts if text.ink == ink}


def opened(launch):
    Path("robot.csv").write_text(HEADER + "\n".join(ROBOT))
    return Teacher(launch("robot.csv", {"alpha": 0.5, "gamma": 0.9}))


def test_the_recycling_robot_is_typed_in_and_two_updates_are_checked(user, dialogs):
    user.menu("File", "New MDP")
    teacher = Teacher(user)
    user.click(teacher.page.buttons["Clear"])
    teacher.type("high", "search", "high", "0.8", "2", "", "", "low", "0.3", "2", *ROBOT[2:])
    assert teacher.page.fault.text().startswith("Rows 1, 2: ") and "sum to 1.1" in teacher.page.fault.text()
    assert teacher.written("fault") == {"0.8, +2", "0.3, +2"}
    assert user.wait().steps == 0  # the letters s, e and p were no commands
    teacher.view.go_to(1, 3)
    teacher.type("1/5")
    assert user.wait().world.action_names == ["search", "wait", "recharge"]
    assert len(user.session.frames) == 1 and not teacher.page.fault.isVisible()

    user.press("Drive")
    assert [button.isEnabled() for button in teacher.pad.action_options.buttons] == [True, True, False]
    assert teacher.drive("search", "low").step.after == 0.5 * 2
    assert teacher.drive("search", "high").step.after == pytest.approx(0.5 * (-3 + 0.9 * 1))
    assert user.window.inspector.update_page.isVisible()
    assert {"−1.05", "0.4, −3"} <= teacher.written("text")
    assert teacher.written("greedy") == {"search", "1", "wait", "recharge", "0"}
    assert user.press("Back").table[1, 0] == 0

    user.inspect("Edit table")
    user.choose(teacher.page.start, "low")
    dialogs.append("mine.csv")
    user.menu("File", "Save run")
    saved = tdgui.Run(env="mine.csv", gamma=0.9)
    assert saved.world.buckets.name(saved.state) == "state low"
    assert sorted(saved.truth().v) == pytest.approx([15.254, 16.949], abs=1e-3)


def test_sarsa_waits_with_the_next_action_in_its_update(launch):
    teacher = Teacher(launch("frozenlake", {"algorithm": "sarsa", "alpha": 0.5, "gamma": 0.9, "initial_q": 1.0}))
    teacher.user.press("Drive")
    teacher.user.click(teacher.pad.asks)
    teacher.drive("left", "(0, 0)")  # Q(start, left) becomes 0.95
    teacher.drive("up", "(0, 0)")
    for action, value in (("left", 0.95), ("down", 1.0)):
        frame = teacher.press(teacher.pad.action_options, action)
        assert frame.steps == 2
        assert frame.step.after == frame.table[0, 3] == pytest.approx(1 + 0.5 * (0.9 * value - 1))


def test_rows_are_pasted_removed_and_brought_back(launch):
    teacher = opened(launch)
    teacher.user.inspect("Edit table")
    assert teacher.rows == ROBOT
    teacher.view.go_to(0, 3)
    teacher.paste("0.5\t4\r\n50%\t6\r\n")
    assert teacher.user.wait().world.model.outcomes(0, 0).reward.tolist() == [4, 6]
    teacher.view.go_to(3)
    teacher.user.click(teacher.page.buttons["Remove row"])
    assert teacher.page.fault.text().startswith("Row 4: ") and teacher.rows[3:] == ROBOT[4:]
    teacher.paste("Reward;State;Action;Next state;Probability\n-1,5;a;go;b;1\n")
    assert teacher.rows == ["a,go,b,1,-1,5"] and teacher.page.table.fault is None
    for _ in range(3):
        teacher.user.qtbot.keyClick(teacher.view, Qt.Key.Key_Z, CONTROL)
    assert teacher.rows == ROBOT
    assert teacher.user.wait().world.model.outcomes(0, 0).reward.tolist() == [2, 2]


def test_an_unfinished_table_outlives_the_window(launch):
    teacher = opened(launch)
    teacher.user.inspect("Edit table")
    teacher.view.go_to(len(ROBOT))
    teacher.type("=flat", "<b>call</b>")
    teacher.user.qtbot.keyClick(teacher.view, "h")  # this cell is still open
    teacher.user.window.close()

    again = Teacher(launch())
    assert "1 unfinished table" in again.user.window.banner.text.text()
    (kept,) = Path("home").glob("unsaved/*/*.csv")
    assert list(csv.reader(kept.read_text().splitlines()))[-1][0] == "'=flat"
    again.user.click(again.user.window.banner.buttons["Restore"])
    again.user.wait()
    assert again.page.isVisible() and again.rows == [*ROBOT, "=flat,<b>call</b>,h,,"]
    assert {"=flat", "<b>call</b>"} <= again.written("text")


def test_an_open_cell_is_kept_on_closing_though_it_has_no_focus(launch):
    teacher = opened(launch)
    teacher.user.inspect("Edit table")
    teacher.view.go_to(0, 4)
    teacher.view.edit(teacher.view.currentIndex())
    cell = teacher.view.indexWidget(teacher.view.currentIndex())
    cell.removeEventFilter(teacher.view.itemDelegate())  # so that the cell does not close when the focus goes
    cell.clearFocus()
    cell.installEventFilter(teacher.view.itemDelegate())
    cell.selectAll()
    teacher.user.qtbot.keyClicks(cell, "three")
    assert not cell.hasFocus()
    teacher.user.window.close()
    (kept,) = Path("home").glob("unsaved/*/*.csv")
    assert "high,search,high,0.8,three" in kept.read_text()


def test_a_faulty_file_opens_in_the_editor_when_dropped(user):
    Path("slip.csv").write_text(HEADER + "\n".join(ROBOT).replace("-3", "three"))
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(Path("slip.csv").resolve())])
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *plain))
    user.wait()
    assert Teacher(user).page.fault.text().startswith("Row 5: the reward 'three'")


def test_a_click_on_the_graph_inspects_a_state_and_the_optimum_is_a_layer(launch):
    teacher = opened(launch)
    user = teacher.user
    view = user.window.stage.current.graph.view
    low = teacher.graph.placement.states[1]
    user.click(view, view.to_pixels(low.x, low.y).toPoint())
    assert user.window.inspector.state_page.title.text() == "State 1: low"
    user.choose(user.window.stage.bar.layer, "Q*")
    user.until(lambda: teacher.written("greedy") == {"search", "16.95", "recharge", "15.25"})


def test_a_cell_that_is_still_open_goes_to_its_own_table_before_a_command(user):
    def open_reward(text):
        view = user.window.inspector.table_page.view
        view.setCurrentIndex(view.model().index(0, 4))
        user.qtbot.keyClick(view, text[0])
        user.qtbot.keyClicks(view.indexWidget(view.currentIndex()), text[1:])

    user.menu("File", "New MDP")
    open_reward("50")
    assert user.press("Step").world.model.reward.max() == 50
    open_reward("70")
    assert user.menu("File", "New grid").world.board is not None
    assert any(frame.world.model.reward.max() == 70 for frame in user.session.frames.values())
