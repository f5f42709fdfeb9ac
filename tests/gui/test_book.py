from pathlib import Path

import pytest

from tdgui.settings.book import book_lessons


def test_a_result_opens_as_live_runs_and_as_a_study_with_its_figure(user, dialogs):
    user.menu("Lessons", "The book", "7. n-step", "Figure 7.4")
    assert [user.session.frames[n].settings.n_step for n in user.session.latest.on_stage] == [1, 10]
    tabs = user.window.study.sheets
    assert tabs.count() == 1
    draw = user.window.lesson.buttons["Test it on many seeds"]
    assert draw.text() == "Draw the figure" and "Press Draw the figure" in user.window.lesson.text.toPlainText()
    user.click(draw)
    user.until(lambda: tabs.view.picture.pixmap().width() > 0.95 * tabs.view.width())
    assert tabs.view.isVisible()
    assert [picture.title for picture in tabs.sheet.rows[0]] == ["The path taken", "One-step SARSA", "10-step SARSA"]
    dialogs.append("path.csv")
    user.click(tabs.save_button)
    user.wait()
    assert Path("path.csv").read_text().count("10-step SARSA,greedy action") == 10


def test_a_result_of_planning_opens_the_plan_tab_on_its_method_and_policy(user):
    user.menu("Lessons", "The book", "4. ", "Figure 4.2")
    plan = user.window.plan
    assert plan.isVisible()
    assert (plan.driver.problem.method, plan.driver.problem.policy_name) == ("policy-iteration", "always move 0")


@pytest.mark.thorough
def test_every_result_opens_and_keeps_its_study(user):
    for lesson in book_lessons():
        user.menu("Lessons", "The book", f"{lesson.chapter}. ", f"{lesson.kind.title()} {lesson.name.split('-')[1]}:")
        user.menu("View", "Run")
        assert user.press("Step").steps == 1, lesson.name
        study = user.designed_study()
        assert study, f"{lesson.name}: {user.window.study.size_label.text()}"
        assert study.options.panels and study.options.title.startswith(lesson.kind.title()), lesson.name
