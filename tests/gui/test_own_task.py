from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton
from support import WALK

import tdgui


def agree(user):
    user.wait()
    buttons = user.window.banner.findChildren(QPushButton)
    user.click(next(button for button in buttons if button.isVisible() and button.text().startswith("I trust it")))
    return user.wait()


def test_a_task_is_opened_set_broken_and_mended(user):
    Path("walk.py").write_text(WALK)
    user.window.documents.open("walk.py")
    agree(user)
    user.type(user.window.panel.form.editors["env_options"].form.editors["fault"], "1")
    assert user.wait().settings.env_options == {"fault": 1}

    user.play()
    code = user.window.code
    assert "divides by zero" in str(user.errors.pop())
    assert "1 // (place - 5)" in code.editor.toPlainText().splitlines()[code.editor.failed - 1]

    failed = user.frame.number
    code.editor.setFocus()
    code.editor.selectAll()
    code.editor.insertPlainText(WALK.replace("return np.eye(7)", "return np.eye(2)"))
    user.qtbot.mouseClick(code.save_button, Qt.MouseButton.LeftButton)
    user.until(lambda: user.frame.number > failed)
    assert "np.eye(2)" in user.wait().world.own_functions.code.source
    view = user.window.stage.current.world
    view.repaint()
    assert "walk.py, line" in view._fault  # its picture fails, and the run does not
    user.errors.clear()  # its `fault` is still set


def test_a_saved_run_shows_its_own_copy_before_running_it(user):
    Path("walk.py").write_text(WALK)
    tdgui.train(env="walk.py", steps=20).save("walk.tdrun")
    Path("walk.py").write_text("# something else")
    user.window.documents.open("walk.tdrun")
    user.wait()
    user.click(next(b for b in user.window.banner.findChildren(QPushButton) if b.text() == "Read it"))
    assert WALK in user.window.consent.reader.toPlainText()
    assert agree(user).steps == 20
