"""What each command does. Each takes its options and the settings given as flags, and returns an exit code."""

import json
import sys
import traceback
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tdgui
from tdgui.cli.book import book
from tdgui.cli.check import check
from tdgui.cli.plot import plot
from tdgui.cli.solve import solve
from tdgui.cli.study import study
from tdgui.cli.terminal import exit_code_after, progress_bar, stop_signals
from tdgui.cli.worksheet import worksheet
from tdgui.errors import InputError, within
from tdgui.files.writing import check_writable
from tdgui.settings import resolve
from tdgui.settings.algorithms import is_own, python_file
from tdgui.settings.book import book_lesson, book_lessons
from tdgui.settings.functions import FUNCTION_SETTINGS
from tdgui.settings.sources import bundled
from tdgui.settings.text_files import read_toml

if TYPE_CHECKING:
    from tdgui.run import Run

Overrides = dict[str, Any]
SLICE_SECONDS = 0.1  # of training, between updates of the progress bar


def window(options: Namespace, overrides: Overrides) -> int:
    from tdgui.gui import launch

    if lesson := book_lesson(options.source or ""):
        return launch(str(lesson.path), overrides)
    # What can be refused without opening a window is refused here.
    if Path(options.source or "").suffix:
        code = python_file(options.source)
        path = code[0] if code else Path(options.source)
        with within(options.source):
            path.stat()  # raises if there is no such file
    elif str(options.source).lower() not in bundled("lessons"):
        resolve(options.source, overrides)
    return launch(options.source, overrides)


def train(options: Namespace, overrides: Overrides) -> int:
    from tdgui.run.pace import Pace

    resumed = str(options.source).lower().endswith(".tdrun")
    run = _resumed(options.source, overrides) if resumed else tdgui.Run(options.source, **overrides)
    for path in options.out:
        run.format_for(path)
        check_writable(path)
    steps, episodes = run.budget
    pace = Pace(SLICE_SECONDS)
    failure = None
    steps_before = run.steps
    unit = "episodes" if run.settings.steps is None else "steps"
    with stop_signals() as caught, progress_bar(run.algorithm.name, min(steps, episodes), unit) as show:
        try:
            while not (run.finished or caught):
                with pace as stride:
                    run.advance(min(steps, run.steps + stride), episodes)
                show(run.episodes if unit == "episodes" else run.steps)
        except (Exception, KeyboardInterrupt) as error:  # whatever stopped it, what was learned is worth writing
            traceback.clear_frames(error.__traceback__)  # they may hold the memory that writing needs
            if run.steps == steps_before:
                raise  # nothing was learned, so an earlier file of that name is worth more
            failure = error
        _export_all(run, options.out)
    if caught or failure:
        kept = f" What was learned is in {', '.join(options.out)}." if options.out else ""
        print(f"Stopped after {run.episodes:,} episodes.{kept}", file=sys.stderr)
        if failure and not caught:
            raise failure
    _report(run, options, hurried=bool(caught))
    return exit_code_after(caught[0]) if caught else 0


def _resumed(path: str, overrides: Overrides) -> "Run":
    """A saved run with the flags applied. `--episodes` and `--steps` count from where it stands."""
    functions = {name: overrides.pop(name) for name in FUNCTION_SETTINGS if is_own(overrides.get(name))}
    run = tdgui.load(path, overrides.pop("env", None), overrides.pop("algorithm", None), **functions)
    for name, done in (("episodes", run.episodes), ("steps", run.steps)):
        more = overrides.get(name)
        if isinstance(more, int | float) and more >= 0 and more % 1 == 0:  # `change` refuses anything else, as typed
            overrides[name] += done
    if overrides:
        run.change(**overrides)
    return run


def _export_all(run: "Run", paths: list[str]) -> None:
    """Writes every file that it can, and then reports those that failed."""
    faults = []
    for path in paths:
        try:
            run.export(path)
        except InputError as error:
            faults.append(str(error))
        except MemoryError:
            faults.append(f"{path}: there is not enough memory to write it.")
    if faults:
        raise InputError(" ".join(faults))


def _report(run: "Run", options: Namespace, hurried: bool) -> None:
    """Prints how the run did. After Ctrl-C it is `hurried`, and does not evaluate a Python environment."""
    evaluate = run.evaluate_quickly if hurried else run.evaluate
    greedy = None if hurried and not run.world.make_env else evaluate()
    notes = run.diagnoses()
    continuing = run.steps > 0 and (run.world.continuing or not run.episodes)
    reward = float(run.learners.now.earned) / max(run.steps, 1)
    if options.json:
        facts = {
            "episodes": run.episodes,
            "steps": run.steps,
            "greedy_return": greedy.mean if greedy else None,
            "exact": greedy.exact if greedy else None,
            "diverged": run.diverged,
            "diagnoses": notes,
        }
        if continuing:
            facts["reward_per_step"] = reward
        print(json.dumps(facts), file=options.stdout)
    elif greedy:
        print(f"{run.algorithm.name} on {run.world.name}: {run.episodes:,} episodes, {run.steps:,} steps")
        if continuing:
            print(f"Reward per step while learning: {reward:.6g}")
        print(f"Greedy return: {greedy}", *notes, sep="\n")


def export(options: Namespace, overrides: Overrides) -> int:
    _export_all(tdgui.load(options.source, **overrides), options.out)
    return 0


def catalogue(options: Namespace, overrides: Overrides) -> int:
    from tdgui.workspace import listings

    sections = {}
    for kind, groups in (("presets", listings.presets), ("tasks", listings.tasks), ("algorithms", listings.algorithms)):
        if options.kind in (None, kind):
            for heading, members in groups().items():
                lines = {name: f"{listing.title:30}{listing.summary}" for name, listing in members.items()}
                sections[f"{kind} ({heading})"] = lines
    if options.kind in (None, "lessons"):
        sections["lessons"] = {name: read_toml(path)["title"] for name, path in bundled("lessons").items()}
    if options.kind in (None, "book"):
        sections["book"] = {each.name: read_toml(each.path)["title"] for each in book_lessons()}
    for heading, lines in sections.items():
        print(f"{heading}:", *(f"  {name:28}{text}" for name, text in lines.items()), sep="\n")
    return 0


COMMANDS = {
    "": window,
    "train": train,
    "solve": solve,
    "worksheet": worksheet,
    "export": export,
    "check": check,
    "study": study,
    "plot": plot,
    "book": book,
    "list": catalogue,
}
