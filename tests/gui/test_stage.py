import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QPushButton

from tdgui.charts.colours import series_colour


def test_the_inspector_takes_no_room_until_there_is_a_step_and_then_stays_as_it_is_put(user):
    window = user.window
    width = window.stage.width()
    user.set("episodes", 50)
    user.play()
    assert not window.inspector.isVisible()
    user.press("Step")
    assert window.inspector.isVisible() and window.stage.width() < width - 250
    user.click(window.toolbar.folds["inspector"])
    user.press("Step")
    assert not window.inspector.isVisible() and window.stage.width() == width
    view = window.stage.current.learned.map
    user.click(view, user.cell(view, 2, 1))
    assert window.inspector.state_page.isVisible()


def test_a_larger_window_enlarges_the_map_and_not_the_plots(user):
    window = user.window
    window.banner.hide()
    user.sync()
    heights = window.stage.height(), window.plots.height()
    window.resize(1920, 1040)
    user.sync()
    assert (window.stage.height(), window.plots.height()) == (heights[0] + 300, heights[1])


def test_presenting_gives_one_large_picture_and_keeps_the_rates_within_reach(user):
    window = user.window
    user.menu("View", "Presentation")
    window.resize(1280, 720)
    step = user.press("Step", 3).step
    run_view = window.stage.current
    view = run_view.learned.map
    view.repaint()
    assert window.size().toTuple() == (1280, 720) and view.cell_size.width > 100
    assert window.banner.isHidden()
    assert window.panes.strip.isVisible() and not window.panel.isVisible() and not run_view.world.isVisible()
    assert view.marks.updated == [divmod(step.state, 4)] and view.marks.agent == [divmod(step.next_state, 4)]
    assert view.marks.trail.tolist() == [list(divmod(state, 4)) for state in [*step.path[:, 0], step.next_state]]
    user.inspect("Edit map")
    assert run_view.world.isVisible() and view.marks.trail is None


def test_runs_side_by_side_share_a_scale_and_keep_their_algorithms_colours(launch):
    user = launch("cliff")
    user.press("Episode")
    user.menu("Run", "Side by side", "With Q-learning")
    user.window.stage.show_view("values")
    user.press("Episode", 3)
    pictures = [run_view.picture for run_view in user.window.stage.run_views]
    values = [picture.values for picture in pictures]
    assert np.nanmin(values[0]) != np.nanmin(values[1])
    assert pictures[0].limits == pictures[1].limits == (np.nanmin(values), np.nanmax(values))
    colours = [series_colour(user.session.colours[number]) for number in user.session.latest.on_stage]
    assert colours == ["#e69f00", "#0072b2"] and len(set(user.session.colours.values())) == len(user.session.frames)


def test_a_picture_on_white_is_dark_in_the_dark_theme(launch):
    user = launch("cartpole")
    view = user.window.stage.current.world

    def sky():
        return view.grab().toImage().pixelColor(view.window_box.topLeft().toPoint() + QPoint(5, 5)).lightness()

    view.repaint()
    assert sky() == 255
    user.menu("View", "Dark")
    assert sky() < 60


def test_the_plan_tab_gives_its_maps_the_room_when_presenting(user):
    window = user.window
    user.menu("View", "Presentation")
    user.menu("View", "Plan tab")
    assert not window.plan.plots.isVisible() and window.plan.inspector.isVisible()
    user.menu("View", "Plots")
    assert window.plan.plots.isVisible() and window.switches["plots"].isChecked()


def test_a_pane_that_was_folded_on_closing_opens_at_its_old_size_next_time(launch):
    first = launch()
    first.press("Step")
    first.window.panes.columns.setSizes([300, 630, 410])
    width = first.window.inspector.width()
    first.window.panes.unfold("inspector", False)
    first.sync()
    first.window.close()
    second = launch()
    second.press("Step")
    assert width > 400 and second.window.inspector.width() == width


def test_the_room_that_a_table_borrowed_comes_back_though_the_inspector_folded_meanwhile(user):
    window = user.window
    user.press("Step")
    widths = window.panes.columns.sizes()
    user.menu("File", "New MDP")
    assert window.inspector.width() > widths[-1] + 100
    window.documents.open("cliff")
    user.wait()
    user.press("Step")
    assert window.panes.columns.sizes() == widths
    user.menu("File", "New MDP")
    window.panes.unfold("inspector", None)
    window.panes.start_afresh()
    window.inspector.tabs.setCurrentIndex(0)
    user.press("Step")
    assert window.panes.columns.sizes() == widths


def test_no_key_has_two_meanings_while_an_outcome_is_chosen(launch):
    user = launch(None, {"env": "tdgui/RecyclingRobot-v0"})
    user.press("Drive")
    user.click(next(each for each in user.window.findChildren(QPushButton) if each.text() == "search"))
    user.wait()
    keys = [key.toString() for action in user.window.findChildren(QAction) for key in action.shortcuts()]
    keys += [each.key().toString() for each in user.window.findChildren(QShortcut) if each.parent().isVisible()]
    assert "Alt+2" in keys and len(keys) == len(set(keys))
