"""From settings to an algorithm: one of the built-in files, a user's file, or a function."""

import inspect
import sys
from functools import cache, lru_cache
from typing import Any

from tdgui.errors import InputError, bad_setting
from tdgui.functions.code import Code
from tdgui.functions.gathering import gather
from tdgui.functions.options import chosen_options
from tdgui.learning.algorithm import DECLARED, Algorithm
from tdgui.settings import Settings
from tdgui.settings.algorithms import BUILT_IN, FUNCTION, OwnAlgorithm, is_own, python_file
from tdgui.settings.text_files import read_text

# The settings that only some algorithms use, each with the parameter that shows that one does.
SPECIAL = {"lambda": "lambda_", "n_step": "n_step", "planning_steps": "planning_steps", "policy": "V"}


@cache
def built_in(name: str) -> Algorithm:
    path = BUILT_IN[name]
    return Algorithm.read(name, Code(path.name, path.read_text("utf-8")), built_in=True)


def built_ins() -> dict[str, Algorithm]:
    return {name: built_in(name) for name in BUILT_IN}


def from_file(setting: str) -> Algorithm:
    """Runs the file that `file.py` or `file.py:name` names."""
    found = python_file(setting)
    if found is None:
        raise bad_setting("algorithm", setting, "this was a function. Supply it again, with algorithm=...")
    path, entry = found
    try:
        return Algorithm.read(setting, Code(str(path), read_text(path), folder=path.resolve().parent), entry or "")
    except InputError as error:
        error.setting = "algorithm"
        raise


def from_function(learn: Any, setting: str) -> Algorithm:
    """Its `choose`, NAME and CONVERGES_TO are its attributes, or those of the module whose `learn` it is."""
    learn = getattr(learn, "py_func", learn)  # under numba's decorator
    if not inspect.isfunction(learn):
        raise bad_setting("algorithm", learn, "give a built-in's name, a Python file or a plain function.")
    module = sys.modules.get(learn.__module__)
    is_a_files = learn.__module__ != "__main__" and getattr(module, "learn", None) is learn
    beside = (vars(module) if is_a_files else {}) | vars(learn)
    entry = learn.__name__ if learn.__name__.isidentifier() else "learn"
    functions = {entry: learn} | ({"choose": beside["choose"]} if "choose" in beside else {})
    code = gather(functions, {name: beside[name] for name in DECLARED if name in beside})
    return Algorithm.read(setting, code, entry)


@lru_cache(maxsize=256)  # each batch of a study asks several times
def family(algorithm: Algorithm) -> tuple[Algorithm, ...]:
    """An algorithm, and the built-ins that take its place when a setting calls for them: SARSA(λ) for SARSA, say."""
    forms = (each for each in built_ins().values() if algorithm.built_in and algorithm.setting in each.declared.form_of)
    return (algorithm, *(member for form in forms for member in family(form)))


@lru_cache(maxsize=256)
def uses(algorithm: Algorithm) -> frozenset[str]:
    """Which of the SPECIAL settings an algorithm uses, and any kind of trace that it is built for."""
    used = {setting for setting, parameter in SPECIAL.items() if algorithm.asks(parameter)}
    return frozenset(used | ({"trace"} if algorithm.declared.trace else set()))


def named(settings: Settings) -> Algorithm:
    """The algorithm that `algorithm` names. A user's code is read, and so run, the first time."""
    name = settings.algorithm
    if not isinstance(name, OwnAlgorithm):
        return built_in(name)
    if name.algorithm is None:
        name.algorithm = from_function(name.function, str(name)) if name.function else from_file(str(name))
        name.function = None
    return name.algorithm  # type: ignore[no-any-return]


def title(name: Any) -> str:
    """What people call an algorithm. This runs no code."""
    if not is_own(name):
        return built_in(name).name if str(name) in BUILT_IN else str(name)
    if isinstance(name, OwnAlgorithm) and name.algorithm:
        return str(name.algorithm.name)
    found = python_file(name)
    return found[1] or found[0].stem if found else str(name).removesuffix(FUNCTION).strip()


def name_of(settings: Settings) -> str:
    """What people call the algorithm that these settings run. This runs no code."""
    return title(settings.algorithm) if is_own(settings.algorithm) else algorithm_for(settings).name


def algorithm_for(settings: Settings) -> Algorithm:
    """The algorithm that these settings run. A setting that it would ignore is refused."""
    first = named(settings)
    wanted = _special_settings_in_use(settings, first)
    forms = _forms(first, wanted)
    evaluators: tuple[Algorithm, ...] = ()  # control methods that can learn the Q of a fixed policy
    if "policy" in wanted:
        evaluators = tuple(each for each in _forms(first, wanted - {"policy"}) if each.can_evaluate)
    if not forms + evaluators:
        raise _misfit(settings, first, wanted)
    found = (forms + evaluators)[0]
    if settings.behaviour is not None:
        off_policy = [each for each in evaluators + forms if each.off_policy]
        if not off_policy:
            raise _on_policy(settings, found)
        found = off_policy[0]
    if found.asks("epsilon") and settings.exploration != "epsilon-greedy":
        raise bad_setting("exploration", settings.exploration, f"{found.name} uses ε, so it needs epsilon-greedy.")
    if found.declared.chooses and settings.exploration != "epsilon-greedy":
        raise bad_setting("exploration", settings.exploration, f"{found.name} chooses its own actions. Leave it out.")
    options_of(found, settings)
    return found


def predicts(settings: Settings) -> bool:
    """Whether these settings learn V, and not Q."""
    return settings.policy is not None and algorithm_for(settings).predicts


def _special_settings_in_use(settings: Settings, algorithm: Algorithm) -> frozenset[str]:
    wanted = {settings.extension} - {""}
    if settings.policy is not None or algorithm.predicts:
        wanted.add("policy")
    if algorithm.built_in and settings.lambda_ and settings.trace in _traces_with_a_form():
        wanted.add("trace")
    return frozenset(wanted)


@cache
def _traces_with_a_form() -> frozenset[str | None]:
    """The kinds of trace that a built-in is written for, as true online TD(λ) is for dutch traces."""
    return frozenset(each.declared.trace for each in built_ins().values())


@lru_cache(maxsize=256)
def _forms(algorithm: Algorithm, wanted: frozenset[str]) -> tuple[Algorithm, ...]:
    """The members of its family that fit the settings in use. It comes first itself, if it can use them all."""
    exact_fits = tuple(each for each in family(algorithm) if wanted == uses(each))
    return (algorithm, *exact_fits) if wanted <= uses(algorithm) else exact_fits


def _on_policy(settings: Settings, algorithm: Algorithm) -> InputError:
    if algorithm.declared.chooses:
        return bad_setting("behaviour", settings.behaviour, f"{algorithm.name} chooses its own actions. Leave it out.")
    if algorithm.built_in:
        alike = [each for each in built_ins().values() if each.predicts == algorithm.predicts]
        way = f"Use {' or '.join(each.setting for each in alike if each.uses_ratios)}"
    else:
        way = "Name rho as a parameter and correct by it. If it needs no correction, declare OFF_POLICY = True"
    reason = f"{algorithm.name} learns about the policy that acts, so it would not learn the target's values. {way}."
    return bad_setting("behaviour", settings.behaviour, reason)


def _misfit(settings: Settings, algorithm: Algorithm, wanted: frozenset[str]) -> InputError:
    unknown = wanted - {setting for each in family(algorithm) for setting in uses(each)}
    setting = min(unknown) if unknown else max(wanted)
    if not algorithm.built_in:
        way = f"Name {SPECIAL[setting]} as a parameter, or leave {setting} out."
        return bad_setting(setting, settings.values()[setting], f"{algorithm.name} does not use it. {way}")
    starts = [each for each in built_ins().values() if not each.declared.form_of or each.predicts]
    able = [each.setting for each in starts if any(wanted == uses(form) for form in family(each))]
    able = [name for name in able if not set(built_in(name).declared.form_of) & set(able)]
    way = f" Use {' or '.join(able)}." if able else ""
    return bad_setting(setting, settings.values()[setting], f"algorithm {algorithm.setting} has no such form.{way}")


def options_of(algorithm: Algorithm, settings: Settings) -> dict[str, Any]:
    """Each option's value: the one in the settings, or else its default."""
    return chosen_options("algorithm_options", algorithm.name, algorithm.declared.options, settings.algorithm_options)
