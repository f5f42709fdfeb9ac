import shutil
import threading
from pathlib import Path

import pytest
from pytest import approx
from support import ROOT, WALK

import tdgui
from tdgui.gui.study import designing, keeping
from tdgui.gui.study.keeping import abandoned_studies

STORED = ROOT / "tests" / "fixtures" / "0.1.0"


def finish(user):
    tab = user.window.study
    user.until(
        lambda: (
            tab.running.job
            and tab.running.job.over
            and tab.running.start_button.isEnabled()
            and tab.results.result is tab.running.job.result
        )
    )
    user.wait()
    return tab.results.result


@pytest.mark.parametrize("fails", [False, True])
def test_save_all_says_that_it_is_saving_and_is_not_started_twice(launch, dialogs, monkeypatch, fails):
    monkeypatch.setattr("tdgui.charts.figures.FORMATS", (".csv",))
    user = launch("cliff", {"episodes": 5})
    user.menu("View", "Study")
    user.start_study()
    finish(user)
    save = user.window.study.running.save_button
    Path("saved").mkdir()
    if fails:
        Path("saved/runs.csv").touch()
    dialogs.extend(["saved", "again"])
    user.click(save)
    assert save.text() == "Saving…" and not save.isEnabled()
    user.window.save()
    user.wait()
    assert save.text() == "Save all…" and save.isEnabled() and dialogs == ["again"]
    assert Path("saved/summary.csv").exists() != fails
    if fails:
        assert "holds a different study" in str(user.errors.pop())


def test_a_study_from_the_form_to_a_replayed_run(launch, dialogs, monkeypatch):
    monkeypatch.setattr("tdgui.charts.figures.FORMATS", (".pdf",))
    user = launch("cliff", {"episodes": 50})
    user.menu("View", "Study")
    tab = user.window.study
    tab.form.add("alpha", "")
    user.type(tab.form.rows[1].values, "0.1 to 0.5 by 0.4")
    user.type(tab.form.form.editors["seeds"], "8")
    user.until(lambda: "6 configurations, 48 runs, 2,400 episodes" in tab.size_label.text())
    user.start_study()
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
    assert len(titles) == 8
    dialogs.append("results")
    user.click(tab.running.save_button)
    user.wait()
    assert Path("results/summary.csv").exists() and list(Path().glob("results/figures/*.pdf"))

    user.type(tab.results.run_seed, "5")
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
    user.start_study()
    assert tab.running.job is None and "would change nothing" in tab.size_label.text()


def test_start_and_other_changes_wait_for_a_slow_change_of_task(launch, monkeypatch):
    user = launch("cliff", {"episodes": 3})
    user.menu("View", "Study")
    tab = user.window.study
    may_go_on = threading.Event()

    def slow_change(base, overrides):
        assert may_go_on.wait(30)
        return designing.changed_base(base, overrides)

    monkeypatch.setattr("tdgui.gui.study.tab.changed_base", slow_change)
    tab.panel.requested.emit({"env": "FrozenLake-v1"})
    tab.panel.requested.emit({"alpha": 0.25})
    user.click(tab.running.start_button)
    user.sync()
    assert tab.running.job is None
    may_go_on.set()
    base = finish(user).study.base
    assert (base.env, base.alpha) == ("FrozenLake-v1", 0.25)

    job = tab.running.job
    tab.panel.requested.emit({"env": "NoSuchTask-v0"})
    user.click(tab.running.start_button)
    user.wait()
    assert "NoSuchTask" in str(user.errors.pop()) and tab.running.job is job


def test_cancel_keeps_what_is_finished(launch):
    user = launch("cliff")
    user.menu("View", "Study")
    tab = user.window.study
    user.type(tab.form.form.editors["seeds"], "1,000,000")
    user.start_study()
    user.until(lambda: tab.results.ranks and "left" in tab.running.status.text())
    user.click(tab.running.cancel_button)
    assert 0 < finish(user).runs_done < 3_000_000 and "Stopped" in tab.running.status.text()


def test_an_invalid_configuration_is_named_before_starting(user):
    user.menu("View", "Study")
    tab = user.window.study
    tab.form.add("gamma", "0.5, 3")
    user.start_study()
    assert tab.running.job is None and "γ 3" in tab.size_label.text()
    Path("task.py").write_text("open('ran', 'w')")
    tab.panel.requested.emit({"env": "task.py"})
    assert "wants to run Python code" in user.window.banner.text.text() and not Path("ran").exists()


def test_a_lesson_opens_live_runs_and_tests_its_claim(user):
    user.menu("Lessons", "The safe path and the bold one")
    assert [user.session.frames[n].settings.algorithm for n in user.session.latest.on_stage] == ["sarsa", "q-learning"]
    user.click(user.window.lesson.buttons["Test it on many seeds"])
    finish(user)
    assert user.window.study.results.picture.title == "Return by episode"
    assert [rank.name for rank in user.window.study.results.ranks] == ["Expected SARSA", "SARSA", "Q-learning"]

    tab = user.window.study
    assert tab.form.form.editors["span"].text() == "401 to 500" and tab.results.result.span == (401, 500)
    assert list(tab.results.result.colours.values()) == [user.session.colours[n] for n in user.session.latest.on_stage]
    user.menu("View", "Presentation")
    assert not tab.form.isVisible() and tab.running.cancel_button.isVisible()
    assert tab.results.table.viewport().height() >= 3 * tab.results.table.rowHeight(0)
    user.menu("View", "Presentation")
    assert tab.form.isVisible() and tab.right.isAncestorOf(tab.running)


def test_the_empty_tab_points_to_the_settings_only_while_they_are_on_show(user):
    user.menu("View", "Study")
    tab = user.window.study
    for is_on_show in (True, False, True):
        assert tab.panel.isVisible() == ("on the left" in tab.results.empty.text()) == is_on_show
        user.menu("View", "Presentation")


def shown(user):
    results = user.window.study.results
    user.until(lambda: results.picture and results.chart.isVisible())
    user.wait()
    return results.result


def test_finished_and_running_studies_come_back_until_they_are_saved(launch, dialogs, monkeypatch):
    monkeypatch.setattr("tdgui.charts.figures.FORMATS", (".csv",))
    user = launch("cliff", {"episodes": 20})
    user.menu("View", "Study")
    tab = user.window.study
    user.start_study()
    returns = finish(user).returns
    user.type(tab.form.form.editors["seeds"], "1,000,000")
    user.start_study()
    user.until(lambda: tab.results.result is tab.running.job.result)
    user.choose(tab.results.choices["by"], "step")
    user.until(lambda: tab.results.picture.x_label == "step")
    assert not abandoned_studies()  # they are still this window's
    user.window.close()
    done = tab.running.job.result.runs_done

    user = launch()
    assert "2 unsaved studies" in user.window.banner.text.text()
    user.click(user.window.banner.buttons["Restore"])
    assert shown(user).runs_done == done
    tab = user.window.study
    user.click(tab.running.resume_button)
    user.until(lambda: f"resumed {done:,} of 3,000,000" in tab.running.status.text())
    user.click(tab.running.cancel_button)
    finish(user)
    user.choose(tab.results.studies, next(iter(tab.results.studies.options)))
    assert (shown(user).returns == returns).all()

    user.type(tab.form.form.editors["span"], "11, 20")
    user.until(lambda: tab.results.result.span)
    dialogs.extend(["saved", "saved/study.toml"])
    user.click(tab.running.save_button)
    user.wait()
    user.menu("File", "Open…")
    assert shown(user).store.folder.name == "saved" and "visits" in tab.results.choices["kind"].options
    assert tab.results.result.values(2, "return") == approx(returns[2, :, 10:].mean(axis=1))
    user.window.close()
    assert len(abandoned_studies()) == 1


def test_past_a_limit_the_oldest_results_that_can_be_repeated_make_room(monkeypatch):
    shutil.copytree(STORED / "python-study", "home/studies/1")
    for name in "23":
        shutil.copytree(STORED / "study", f"home/studies/{name}")
    keeping.make_room()
    assert len(abandoned_studies()) == 3
    monkeypatch.setattr(keeping, "MOST_BYTES", 1)
    keeping.make_room()
    assert [path.parent.name for path in abandoned_studies()] == ["1", "3"]
    assert Path("home/studies/2/study.toml").exists()


def test_a_python_study_shows_its_results_before_any_code_runs_and_discard_spares_its_folder(launch):
    shutil.copytree(STORED / "python-study", "study")
    shutil.copy(STORED / "tasks.py", ".")
    shutil.copytree(STORED / "study", "home/studies/1")
    user = launch("study/study.toml")
    results = user.window.study.results
    assert shown(user).runs_done == 2 and "values" not in results.choices["kind"].options
    user.click(user.window.banner.buttons["I trust it: run the code"])
    user.until(lambda: "values" in results.choices["kind"].options)
    user.menu("File", "Recover")
    user.click(user.window.banner.buttons["Discard"])
    assert not list(Path("home").rglob("*.npz")) and list(Path("study").rglob("*.npz"))


def test_a_folder_asks_about_its_own_copies_of_a_task_and_a_policy(launch):
    Path("walk.py").write_text(f"{WALK}open('task-ran', 'w').close()\n")
    Path("right.py").write_text("open('policy-ran', 'w').close()\n\ndef policy(state):\n    return 1\n")
    stored = tdgui.study(env="walk.py", policy="right.py", episodes=5, seeds=1, workers=1, out="study")
    for name in ("task-ran", "policy-ran"):
        Path(name).unlink()
    for name in ("walk.py", "right.py"):
        Path(name).write_text("raise SystemExit('only the copies should run')")

    user = launch("study/study.toml")
    banner = user.window.banner
    for mark in ("task-ran", "policy-ran"):
        user.wait()
        user.click(banner.buttons["Read it"])
        assert mark in user.window.consent.reader.toPlainText() and not Path(mark).exists()
        user.click(banner.buttons["I trust it: run the code"])
        user.until(Path(mark).exists)
    user.wait()
    result = user.window.study.results.result
    assert (result.run(0, 0).train().returns == stored.returns[0, 0]).all()


def test_opening_a_folder_does_not_run_a_task_that_its_configurations_replace(launch):
    tdgui.study(episodes=2, seeds=1, workers=1, vary={"env": ["FrozenLake-v1"]}, out="study")
    design = Path("study/study.toml")
    design.write_text(design.read_text().replace('env = "FrozenLake-v1"', 'env = "mine.py"'))
    Path("mine.py").write_text("open('ran', 'w').close()")
    user = launch("study/study.toml")
    assert shown(user).runs_done == 1 and shown(user).study.base.env == "mine.py" and not Path("ran").exists()
