"""The `study` command."""

import atexit
import gc
import sys
import time
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from tdgui.cli.plot import figure_keys
from tdgui.cli.terminal import exit_code_after, progress_bar, stop_signals
from tdgui.settings.typed_text import parse_list, parse_value

MOST_PRINTED = 20
NEW_OBJECTS = 200_000  # between collections of garbage


def study(options: Namespace, overrides: dict[str, Any]) -> int:
    """Runs the study with rare garbage collections. Otherwise they take much of a short study, as libraries load."""
    usual = gc.get_threshold()
    gc.set_threshold(NEW_OBJECTS)
    atexit.register(gc.freeze)  # this spares the collection that Python makes as it exits
    try:
        return _study(options, overrides)
    finally:
        gc.set_threshold(*usual)


def _study(options: Namespace, overrides: dict[str, Any]) -> int:
    from tdgui.charts.figures import export_figures
    from tdgui.charts.study_notes import counted, metric_title
    from tdgui.studies.folder import result_in
    from tdgui.studies.runner import carry_out
    from tdgui.studies.sources import design
    from tdgui.studies.tidy import write_tables

    keys = _study_keys(options)
    plan = design(options.source, overrides | keys, lesson_first=not keys["vary"], trust=options.trust)
    result = result_in(options.out, plan)
    began = time.monotonic()
    _say(f"{counted(len(plan.configurations), 'configuration')}, {counted(plan.runs, 'run')}")
    with (
        stop_signals() as caught,
        progress_bar("Study", plan.runs, "runs") as show,
        closing(carry_out(result, options.workers, options.scheduler, _say)) as work,
    ):
        for _ in work:
            show(result.runs_done)
            if caught:
                _say(f"Stopped after {result.runs_done:,} runs. The same command resumes it.")
                with suppress(KeyboardInterrupt):
                    work.throw(KeyboardInterrupt)  # which also stops a user's loop
                return exit_code_after(caught[0])
    seconds = time.monotonic() - began
    write_tables(result, Path(options.out))
    export_figures(result, options.out)
    ranks = result.ranking(result.main_metric)
    print(f"{metric_title(result, result.main_metric)}, with its 95% interval:")
    for place, rank in enumerate(ranks[:MOST_PRINTED], 1):
        print(f"{place:3}. {rank.name}: {rank.mean:.4g} ± {rank.half_width:.2g} ({rank.verdict})")
    if len(ranks) > MOST_PRINTED:
        print(f"These are the best {MOST_PRINTED} of {len(ranks):,}. All are in summary.csv.")
    print(f"{result.steps:,} steps in {seconds:.1f} s. Figures and tables are in {options.out}")
    return 0


def _study_keys(options: Namespace) -> dict[str, Any]:
    """The flags that belong to the study and not to its runs, as the keys of a study's file."""
    from tdgui.studies.design import varied

    items = (item.partition("=") for item in options.vary or [])
    vary = varied((key, parse_list(values)) for key, _, values in items)
    keys = {"seeds": options.seeds, "evaluate": options.evaluate, "vary": vary or None}
    if options.state:
        keys["state"] = parse_value(options.state)
    if options.action:
        keys["action"] = parse_value(options.action)
    keys["figures"] = [figure_keys(words) for words in options.figure] if options.figure else None
    return keys


def _say(text: str) -> None:
    print(text, file=sys.stderr)
