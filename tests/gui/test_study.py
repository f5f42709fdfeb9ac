from pathlib import Path

import tdgui


def finish(user):
    tab = user.window.study
    user.until(lambda: tab.job.over and tab.start_button.isEnabled() and tab.results.result is tab.job.result)
    user.wait()
    return tab.results.result


def test_a_study_from_the_form_to_a_replayed_run(launch, dialogs):
    user = launch("cliff", {"episodes": 50})
    user.menu("View", "Study")
    tab = user.window.study
    tab.form.add("alpha", "")
    user.type(tab.form.rows[1].values, "0.1 to 0.5 by 0.4")
    user.type(tab.form.form.editors["seeds"], "8")
    user.until(lambda: "6 configurations, 48 runs, 2,400 episodes" in tab.size_label.text())
    user.click(tab.start_button)
    result = finish(user)
    vary = {"algorithm": ["sarsa", "expected-sarsa", "q-learning"], "alpha": [0.1, 0.5]}
    assert (result.returns == tdgui.study("cliff", episodes=50, seeds=8, vary=vary).returns).all()
    assert tab.results.table.rows.index(0, 1).data() == "Expected SARSA, α 0.5"

    titles = set()
    assert user.window.minimumSizeHint().width() <= 1200
    for kind in tab.results.choices["kind"].options:
        user.choose(tab.results.choices["kind"], kind)
        user.wait()
        titles.add(tab.results.picture.title)
    assert len(titles) == 7
    dialogs.append("results")
    user.click(tab.save_button)
    user.wait()
    assert Path("results/summary.csv").exists() and list(Path().glob("results/figures/*.pdf"))

    user.type(tab.results.run_number, "5")
    user.click(tab.results.open_button)
    user.wait()
    frame = user.play()
    assert frame.settings.seed == 5 and frame.steps == result.lengths[3, 5].sum()
    user.menu("View", "Study")
    user.click(tab.results.again_button)
    assert finish(user).seeds(0)[0] == 8 and result in tab.results.studies.options


def test_the_study_follows_the_run_tab_but_keeps_its_own_changes(launch):
    user = launch("cliff")
    user.menu("View", "Study")
    tab = user.window.study
    user.set("episodes", 77, tab.panel)
    user.menu("View", "Run")
    user.set("alpha", 0.25)
    user.menu("View", "Study")
    assert (tab.base.settings.episodes, tab.base.settings.alpha) == (77, 0.25)
    tab.form.add("temperature", "1, 2")
    user.click(tab.start_button)
    assert tab.job is None and "would change nothing" in tab.size_label.text()


def test_cancel_keeps_what_is_finished(launch):
    user = launch("cliff")
    user.menu("View", "Study")
    tab = user.window.study
    user.type(tab.form.form.editors["seeds"], "1,000,000")
    user.click(tab.start_button)
    user.until(lambda: tab.results.ranks and "left" in tab.status.text())
    user.click(tab.cancel_button)
    assert 0 < finish(user).runs_done < 3_000_000 and "Stopped" in tab.status.text()


def test_an_invalid_configuration_is_named_before_starting(user):
    user.menu("View", "Study")
    tab = user.window.study
    tab.form.add("gamma", "0.5, 3")
    user.click(tab.start_button)
    assert tab.job is None and "γ 3" in tab.size_label.text()


def test_a_lesson_opens_live_runs_and_tests_its_claim(user):
    user.menu("Lessons", "Traces in the maze")
    assert [user.session.frames[n].settings.lambda_ for n in user.session.latest.group] == [0, 0.9]
    user.click(user.window.lesson.buttons["Test it on many seeds"])
    finish(user)
    assert user.window.study.results.picture.title == "Episode length by episode"
    assert user.window.study.results.ranks[0].name == "λ 0.9"
