"""From the Study tab's panel and form to a study."""

from typing import Any

from tdgui.charts.study_notes import counted
from tdgui.errors import InputError
from tdgui.gui.controls.rules import can_vary
from tdgui.run.start import Start, settings_and_env, start_from_settings
from tdgui.settings.algorithms import is_own
from tdgui.studies.design import Options, Study, task_of
from tdgui.studies.labels import symbol
from tdgui.workspace.own_files import file_of, read_algorithm
from tdgui.workspace.switching import with_algorithm_changes

CHEAP_TESTS = 2e6  # outcomes in the model × runs, below which exact tests add little to a study's time
TESTS_IN_A_CURVE = 50


def changed_base(base: Start, overrides: dict[str, Any]) -> Start:
    if is_own(overrides.get("algorithm")):
        overrides = overrides | {"algorithm": read_algorithm(overrides["algorithm"])}
    return start_from_settings(
        settings_and_env(base.settings, with_algorithm_changes(base.settings, overrides))[0], like=base
    )


def designed(base: Start, options: Options) -> Study:
    """Where tests are exact and cheap, they are taken all along, so that the error has a curve."""
    settings = base.settings
    model = base.world.model
    # A task's file is read as it is now. A run file's copy stays in use, since consent to it is not consent to a file.
    is_a_copy = base.world.own_functions and not file_of(base.world.own_functions)
    study = Study(settings, options, last_starts={task_of(settings): base} if is_a_copy else {})
    for key in options.vary:
        starts = [configuration.start for configuration in study.configurations]
        if not any(_has_effect(key, start) for start in starts):
            raise InputError(f"Varying {symbol(key)} would change nothing with the current settings.")
    cheap = base.world.make_env and model is not None and model.chance.size * study.runs < CHEAP_TESTS
    if cheap and options.evaluate and settings.eval_every is None and settings.episode_budget:
        return Study(settings.changed({"eval_every": max(settings.episode_budget // TESTS_IN_A_CURVE, 1)}), options)
    return study


def _has_effect(key: str, start: Start) -> bool:
    if key == "trace" and not start.settings.lambda_:
        return False
    setting = key.partition(".")[0]  # "alpha" of "alpha.end"
    return can_vary(setting, start.settings, start.world)


def size_of(study: Study) -> str:
    """Such as "6 configurations, 48 runs, 2,400 episodes"."""
    configurations = study.configurations
    episodes = sum(each.seeds * (each.settings.episode_budget or 0) for each in configurations)
    steps = sum(each.seeds * (each.settings.steps or 0) for each in configurations)
    work = " and ".join(counted(count, unit) for count, unit in ((episodes, "episode"), (steps, "step")) if count)
    return f"{counted(len(configurations), 'configuration')}, {counted(study.runs, 'run')}, {work or 'no training'}"
