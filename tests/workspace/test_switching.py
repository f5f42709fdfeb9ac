from itertools import product
from pathlib import Path

import pytest

from tdgui.learning.registry import algorithm_for, built_in, built_ins
from tdgui.settings import Settings
from tdgui.workspace import own_files
from tdgui.workspace.copies import free_stem, write_copy
from tdgui.workspace.listings import algorithms
from tdgui.workspace.switching import with_algorithm_changes

AWKWARD = [
    {"algorithm": "sarsa", "lambda": 0.5, "trace": "dutch"},
    {"algorithm": "q-learning", "planning_steps": 3, "exploration": "ucb"},
    {"algorithm": "q-sigma", "algorithm_options": {"sigma": 1}, "exploration": "softmax"},
    {"algorithm": "td", "policy": "random", "n_step": 3},
]


def switched(settings, algorithm):
    return settings.changed(with_algorithm_changes(settings, {"algorithm": algorithm}))


def test_every_built_in_is_on_offer_and_runs_when_chosen_from_any_settings():
    offered = [name for group in algorithms().values() for name in group]
    assert sorted(offered) == sorted(built_ins())
    starts = [Settings().changed(values) for values in AWKWARD] + [switched(Settings(), name) for name in offered]
    for settings, name in product(starts, offered):
        assert algorithm_for(switched(settings, name)).setting == name


@pytest.mark.parametrize("name", built_ins())
def test_a_copy_declares_what_the_built_in_does_under_a_name_of_its_own(name):
    original = built_in(name)
    path = Path(f"{free_stem(original, Path())}.py")
    copy = own_files.read_algorithm(write_copy(original, path)).algorithm
    assert (copy.name, copy.declared.form_of) == (f"My {original.name}", ())
    assert copy.declared.asks == original.declared.asks and free_stem(original, Path()) == f"{path.stem}_2"
