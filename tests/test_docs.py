"""The manual's examples run, page by page, and its generated page is up to date."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from support import ROOT

from tdgui.cli import main
from tdgui.learning.parameters import PARAMETERS
from tdgui.settings.algorithms import BUILT_IN

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|bash|toml|text)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples(page):
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python" and not re.match(r"# \w+\.py\n", code):
            exec(code, names)
        elif language == "bash":
            assert all(main(shlex.split(line)[1:]) == 0 for line in code.splitlines())
        else:  # a file, named in its first line
            Path(code.split()[1]).write_text(code, "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(("page", "names"), [("algorithms.md", BUILT_IN), ("your-algorithm.md", PARAMETERS)])
def test_nothing_is_left_out(page, names):
    text = (ROOT / "docs" / page).read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_settings_page_is_what_the_model_gives():
    written = runpy.run_path(str(ROOT / "docs" / "make.py"))["settings_page"]()
    assert (ROOT / "docs" / "settings.md").read_text("utf-8") == written, "run python docs/make.py"
