from pathlib import Path

import pytest

from tdgui.settings.book import book_lessons


def test_a_result_opens_as_live_runs_and_as_a_study_with_its_figure(user, dialogs):
    user.menu("Lessons", "The book", "7. n-step", "Figure 7.4")
    assert [user.session.frames[n].settings.n_step for n in user.session.latest.group] == [1, 10]
    tabs = user.window.study.sheets
    assert tabs.count() == 1
    user.click(user.window.lesson.buttons["Test it on many seeds"])
    user.until(lambda: tabs.sheet)
    assert tabs.view.isVisible() and tabs.view.shown.width() > 1000
    assert [picture.title for picture in tabs.sheet.rows[0]] == ["The path taken", "One-step SARSA", "10-step SARSA"]
    dialogs.append("path.csv")
    user.click(tabs.save_button)
    user.wait()
    assert Path("path.csv").read_text().count("10-step SARSA,greedy action") == 10


@pytest.mark.thorough
def test_every_result_opens_and_keeps_its_study(user):
    for lesson in book_lessons():
        user.menu("Lessons", "The book", f"{lesson.chapter}. ", f"{lesson.kind.title()} {lesson.name.split('-')[1]}:")
        assert user.press("Step").steps == 1, lesson.name
        study = user.window.study.study()
        assert study, f"{lesson.name}: {user.window.study.size_label.text()}"
        assert study.options.panels and study.options.title.startswith(lesson.kind.title()), lesson.name
