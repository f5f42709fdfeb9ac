"""The settings under which someone's function and the reference are compared."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tdgui.checker.bench import settings_for
from tdgui.errors import bad_setting, suggest
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import SPECIAL, algorithm_for, family, named, options_of, uses
from tdgui.settings import Settings, Source, resolve
from tdgui.settings.model import EXTENSIONS, overlay

# Values that hide no mistake, as γ = 1 or α = 0.5 would.
REVEALING = {"alpha": 0.25, "gamma": 0.9, "epsilon": 0.2}
SUPPLIED = {"lambda": 0.8, "n_step": 3, "planning_steps": 3}  # where one is needed and is not stated
OPTION_SHARE = 0.6  # of an option's default, which may hide a mistake too: σ = 0.5 is its own 1 − σ
# The settings that make a difference to a check.
COUNTED = (*REVEALING, *SUPPLIED, "trace", "visit", "exploration", "temperature", "ucb_c", "algorithm_options")
LARGEST_N = 200  # the work at an episode's end grows with n²


class Pairing(NamedTuple):
    theirs: Settings
    ours: Settings


def reference_and_settings(source: Source, overrides: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """From the arguments of `train`: the algorithm to compare with, and the settings that the caller has stated."""
    base = resolve(source, {"algorithm": overrides["algorithm"]} if "algorithm" in overrides else {})
    return base.algorithm, overlay(stated_in(base), overrides)


def stated_in(settings: Settings | Mapping[str, Any] | None) -> dict[str, Any]:
    """The settings that count. Of a run's, those are the ones that say which form of the algorithm it is."""
    if not isinstance(settings, Settings):
        given = overlay({}, settings or {})
        resolve(None, {key: value for key, value in given.items() if key != "env"})  # refuses what is not a setting
        for key, off in (("tilings", 1), ("features", None), ("initial_weights", None)):
            if given.get(key, off) != off:
                reason = "code is checked on a table, since its text is the same on features. Leave this out."
                raise bad_setting(key, given[key], reason)
        return {key: value for key, value in given.items() if key in COUNTED}
    usual = Settings().values()
    changed = {key: value for key, value in settings.values().items() if key in COUNTED and value != usual[key]}
    return {key: value for key, value in changed.items() if key not in REVEALING}


def hiding_mistakes(theirs: Algorithm, stated: dict[str, Any]) -> list[str]:
    """The stated settings that may hide a mistake. A function that asks for one has to be right at any value."""
    return [key for key in REVEALING if theirs.asks(key) and stated.get(key) in (0, 0.5, 1)]


def pair(theirs: Algorithm, reference: Any, stated: dict[str, Any]) -> Pairing:
    """Whatever is not stated gets a sensible value, and the same one on both sides."""
    settings = resolve(None, {**REVEALING, **stated, "algorithm": reference, "algorithm_options": {}, "episodes": 1})
    first = named(settings)
    if theirs.predicts not in {form.predicts for form in family(first)}:
        learns = "V, but this learns Q" if theirs.predicts else "Q, but this predicts V"
        raise bad_setting("algorithm", first.setting, f"{theirs.name} learns {learns}.")
    if theirs.predicts:
        settings = settings.changed({"policy": "random"})
    extension = "" if stated.keys() & EXTENSIONS.keys() else _extension(theirs, first)
    if extension:
        settings = settings.changed({extension: SUPPLIED[extension]})
    ours = algorithm_for(settings)
    if ours.uses_ratios:  # at ρ = 1, leaving it out would not show
        settings = settings.changed({"behaviour": "random"})

    given = dict(stated.get("algorithm_options", {}))
    their_options, our_options = _options(theirs, ours, given)
    spare = theirs.declared.options.keys() - ours.declared.options.keys()
    if extension and not theirs.asks(SPECIAL[extension]) and len(spare) == 1:  # as in lam=0.9, or n=4
        value = their_options[spare.pop()]
        if type(value) is type(SUPPLIED[extension]):
            settings = settings.changed({extension: value})
    if settings.n_step > LARGEST_N:
        raise bad_setting("n_step", settings.n_step, f"code is checked with at most {LARGEST_N}.")
    pairing = Pairing(settings_for(theirs, settings, their_options), settings_for(ours, settings, our_options))
    for side in pairing:
        options_of(algorithm_for(side), side)
    return pairing


def _extension(theirs: Algorithm, reference: Algorithm) -> str:
    """Which of λ, n and planning to turn on: the reference's own, or else the one that their function asks for."""
    parameters = {"lambda": ("lambda_", "e"), "n_step": ("n_step",), "planning_steps": ("planning_steps", "model")}
    offered = {setting for form in family(reference) for setting in uses(form)}
    asked = [setting for setting, names in parameters.items() if setting in offered and any(map(theirs.asks, names))]
    return next(iter([*(uses(reference) & parameters.keys()), *asked]), "")


def _options(theirs: Algorithm, ours: Algorithm, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each side's options. Two are the same if they share a name, or if each is the only one left of its kind."""
    their_options = dict(theirs.declared.options)
    our_options = dict(ours.declared.options)
    for name in given.keys() - their_options.keys() - our_options.keys():
        remedy = suggest(name, their_options | our_options)
        raise bad_setting(f"algorithm_options.{name}", given[name], f"neither algorithm has such an option. {remedy}")
    their_options |= {name: value for name, value in given.items() if name in their_options}
    counts = {memory.count for memory in ours.declared.memory.values()}
    for name, default in ours.declared.options.items():
        alike = [other for other, value in theirs.declared.options.items() if type(value) is type(default)]
        spare = [other for other in alike if other not in our_options]
        if name in their_options:
            their_name = name
        elif len(spare) == 1:
            their_name = spare[0]
        else:
            their_name = ""
        if name in given or their_name in given:
            our_options[name] = given[name if name in given else their_name]
        elif their_name:
            our_options[name] = OPTION_SHARE * default if isinstance(default, float) else their_options[their_name]
        elif name in counts:
            tables = [each for each in theirs.declared.memory.values() if each.kind in ("table", "tables")]
            our_options[name] = sum(int(their_options.get(str(each.count), each.count)) for each in tables) or default
        if their_name:
            their_options[their_name] = our_options[name]
    return their_options, our_options
