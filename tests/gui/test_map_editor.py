"""Jumps, king's moves and changes, in the map editor."""

from PySide6.QtCore import Qt

LEFT = Qt.MouseButton.LeftButton


def test_a_later_layout_is_painted_apart_from_the_first(launch):
    user = launch(None, {"env": "tdgui/Grid-v0", "env_options": {"map": "S..\n..G", "slip": 0.25}})
    editor = user.inspect("Edit map")
    user.type(editor.form.editors["change"], "2")
    user.click(editor.brushes["jump"])
    user.qtbot.mousePress(editor.view, LEFT, pos=user.cell(editor.view, 0, 1))
    user.qtbot.mouseMove(editor.view, user.cell(editor.view, 1, 0))
    user.qtbot.mouseRelease(editor.view, LEFT, pos=user.cell(editor.view, 1, 0))
    assert user.wait().world.board.grid.rows == ("S..", "..G")
    grid = user.press("Step", 2).world.board.grid
    assert grid.rows == ("SA.", "a.G") and grid.numbers["slip"] == 0.25


def test_a_new_grid_is_not_mistaken_for_an_earlier_draft(user):
    user.menu("File", "New grid")
    editor = user.inspect("Edit map")
    fresh = user.frame.world.board.grid.rows
    user.click(editor.view, user.cell(editor.view, 0, 3))
    assert user.wait().world.board.grid.rows[0][3] == "#"
    assert user.menu("File", "New grid").world.board.grid.rows == editor.draft.rows == fresh
