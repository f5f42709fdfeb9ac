"""What release 0.1.0 stored opens, goes on and goes back to the bits that it gave."""

import json
import runpy
import shutil

import pytest
from support import ROOT

import tdgui

STORED = ROOT / "tests" / "fixtures" / "0.1.0"
RECORDER = runpy.run_path(str(STORED / "record.py"))
LATER = json.loads((STORED / "later.json").read_text())
# These give other results now, as the changelog says. Their stored runs do not change.
MENDED = ("td-probabilities", "visits-double-q", "python-float-box", "python-action-box", "python-narrow-box")


@pytest.fixture(autouse=True)
def beside_the_environments(in_a_folder_of_its_own):
    shutil.copy(STORED / "tasks.py", ".")


@pytest.mark.parametrize("name", RECORDER["RUNS"])
def test_a_stored_run_keeps_its_bits_and_does_so_when_saved_again(name):
    run = tdgui.load(STORED / "runs" / f"{name}.tdrun", env=RECORDER["environment"](name))
    run.save("again.tdrun")
    assert RECORDER["journey"](run) == LATER[name]
    assert RECORDER["journey"](tdgui.load("again.tdrun", env=RECORDER["environment"](name))) == LATER[name]


@pytest.mark.parametrize("name", sorted(RECORDER["RUNS"].keys() - {*MENDED, "python-object", "changed-table"}))
def test_the_same_settings_and_seed_give_the_same_bits(name):
    assert RECORDER["journey"](RECORDER["make"](name)) == LATER[name]


def test_an_autosave_keeps_its_bits_and_its_tests():
    run = tdgui.load(STORED / "autosave.tdrun")
    assert run.evaluations and RECORDER["journey"](run) == LATER["autosave"]
