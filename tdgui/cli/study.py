"""The `study` command."""

import sys
import time
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from tdgui.cli.terminal import progress_bar, stop_signals
from tdgui.errors import InputError
from tdgui.settings.sources import parse_list


def study(options: Namespace, overrides: dict[str, Any]) -> int:
    from tdgui.charts.figures import export_figures
    from tdgui.studies.design import design
    from tdgui.studies.metrics import METRICS
    from tdgui.studies.result import Result
    from tdgui.studies.runner import carry_out
    from tdgui.studies.store import Store
    from tdgui.studies.tidy import write_tables

    vary = {key: parse_list(values) for key, _, values in (item.partition("=") for item in options.vary or [])}
    if len(vary) < len(options.vary or []):
        raise InputError("--vary names a setting twice. List all of its values at once, as in --vary alpha=0.1,0.5.")
    plan = design(
        options.source,
        overrides | {"seeds": options.seeds, "evaluate": options.evaluate, "vary": vary or None},
        lesson_first=not vary,
    )
    result, began = Result(plan, Store(plan, options.out)), time.monotonic()
    print(f"{len(plan.configurations):,} configurations, {plan.runs:,} runs", file=sys.stderr)
    with (
        stop_signals() as caught,
        progress_bar("Study", plan.runs, "runs") as show,
        closing(carry_out(result, options.workers, options.scheduler)) as work,
    ):
        for _ in work:
            show(result.runs_done)
            if caught:
                print(f"Stopped after {result.runs_done:,} runs. The same command resumes it.", file=sys.stderr)
                return 128 + caught[0]
    seconds = time.monotonic() - began
    write_tables(result, Path(options.out))
    export_figures(result, Path(options.out))
    metric = result.main_metric
    print(f"{METRICS[metric].title}, with its 95% interval:")
    for place, rank in enumerate(result.ranking(metric)[:20], 1):
        print(f"{place:3}. {rank.name}: {rank.mean:.4g} ± {rank.half_width:.2g} ({rank.verdict})")
    print(f"{result.steps:,} steps in {seconds:.1f} s. Figures and tables are in {options.out}")
    return 0
