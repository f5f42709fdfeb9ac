"""The manual's examples run, page by page, and its generated page is up to date."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from support import ROOT

import tdgui
from tdgui.cli import main
from tdgui.gui.manual.pages import anchor, contents
from tdgui.learning.parameters import PARAMETERS
from tdgui.settings.algorithms import BUILT_IN

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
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


def links_of(page):
    """Each link's file, and what follows its #."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return [((page.parent / file).resolve() if file else page, heading) for file, heading in links]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, heading in links_of(page):
        assert target.exists()
        assert target.is_relative_to(page.parent), "the wheel has only the docs folder"
        if heading:
            assert heading in map(anchor, re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)), target


def test_the_contents_list_every_page_once():
    listed = [page.file for section in contents().values() for page in section]
    assert sorted([*listed, "index.md"]) == sorted(page.name for page in DOCS.glob("*.md"))


def test_every_picture_is_shown_and_small():
    shown = {target for page in PAGES for target, _ in links_of(page)}
    for picture in (DOCS / "images").iterdir():
        assert picture in shown
        assert picture.stat().st_size < 100_000


def test_the_first_five_minutes_gives_the_numbers_of_the_run():
    text = (DOCS / "first-five-minutes.md").read_text("utf-8").replace("−", "-")
    preset, algorithm, gamma = re.search(r"tdgui (\S+) --algorithm (\S+) --gamma (\S+)", text).groups()
    run = tdgui.Run(preset, algorithm=algorithm, gamma=float(gamma))
    assert f"α is {run.settings.alpha}" in text and f"ε = {run.settings.epsilon}" in text

    four_steps = re.findall(r"^\| (left|down|right|up) \|.*\| (\S+) \| (\S+) \|$", text, re.MULTILINE)
    assert len(four_steps) == 4
    for action, reward, value in four_steps:
        step = run.step(action)
        assert (step.reward, step.after) == (float(reward), float(value))

    step = run.step("down")
    worked = re.findall(r"^\| [A-Z][^|]* \| [^|]* \| ([-\d.]+) \|$", text, re.MULTILINE)
    in_the_run = [step.reward, step.next_values.max(), step.target, step.before, step.td_error, step.after]
    assert [float(number) for number in worked] == pytest.approx(in_the_run)

    assert run.step("left").after == pytest.approx(float(re.search(r"The answer: .* = (\S+)\.", text)[1]))
    for _ in ("with that step", "and with it undone"):
        run.train()
        assert f"After {run.episodes} episodes" in text and f"a return of {run.evaluate().mean:g}." in text
        run.go_to(step=6)
        run.back()


def test_the_checker_says_what_the_walk_through_quotes():
    text = (DOCS / "write-an-algorithm.md").read_text("utf-8")
    for _, code in BLOCK.findall(text):
        if code.startswith("# "):
            Path(code.split()[1]).write_text(code, "utf-8")
    assert tdgui.check("mine.py", algorithm="q-learning").agrees
    assert re.search(r"^> (.+)", text, re.MULTILINE)[1] in str(tdgui.check("forgetful.py", algorithm="q-learning"))


@pytest.mark.parametrize(("page", "names"), [("algorithms.md", BUILT_IN), ("your-algorithm.md", PARAMETERS)])
def test_nothing_is_left_out(page, names):
    text = (DOCS / page).read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_settings_page_is_what_the_model_gives():
    written = runpy.run_path(str(DOCS / "make.py"))["settings_page"]()
    assert (DOCS / "settings.md").read_text("utf-8") == written, "run python docs/make.py"
