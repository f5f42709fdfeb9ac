"""What a study's figure says about how its numbers were reduced, and what they leave out."""

import math
from collections.abc import Iterable

import numpy as np

from tdgui.charts.data import CUT_OFF, join_notes
from tdgui.compiled.jit import Array
from tdgui.run.by_hand import column_of
from tdgui.studies.bands import tolerated_share
from tdgui.studies.metrics import ERRORS, METRICS, WATCHED_CURVES
from tdgui.studies.result import Result
from tdgui.studies.watching import watched_in

BANDS = {
    "95%": "mean and 95% interval",
    "sd": "mean ± SD",
    "se": "mean ± SE",
    "quartiles": "median and quartiles",
    "bootstrap": "mean and 95% bootstrap interval",
    "tolerance": "mean and a band that holds {:.0%} of runs with 95% confidence",
    "none": "mean",
}


def note(result: Result, band: str, seeds: Iterable[int], *more: str) -> str:
    """The task, the statistic and the seeds behind it, then whatever else there is to say."""
    names = (c.start.world.name if c.can_start else c.settings.env for c in result.configurations)
    tasks = ", ".join(dict.fromkeys(name.removeprefix("tdgui/") for name in names))
    parts = [tasks, statistic(band, seeds), *more]
    if diverged := int(result.diverged.sum()):
        parts.append(f"{counted(diverged, 'run')} diverged")
    done = sum(batch.count for batches in result.finished for batch in batches)
    if done < result.study.runs:
        parts.append(f"{done:,} of {result.study.runs:,} runs done")
    return join_notes(*parts)


def statistic(band: str, seeds: Iterable[int]) -> str:
    """Such as "mean ± SD, 30 seeds". `seeds` has the count of seeds behind each point."""
    counts = set(seeds) - {0}
    share = tolerated_share(min(counts - {1}, default=0)) if band == "tolerance" else 0
    rounded_down = math.floor(100 * share) / 100  # so as not to promise more than the band holds
    return f"{BANDS[band].format(rounded_down)}, {seed_count(counts)}"


def counted(count: int, thing: str) -> str:
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def seed_count(seeds: Iterable[int]) -> str:
    counts = sorted(set(seeds) - {0}) or [0]
    return counted(counts[0], "seed") if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,} seeds"


def against(result: Result, metric: str) -> str:
    """What an error or an optimal action is measured against, and where it is not measured."""
    if not (metric in ERRORS or "optimal" in metric):
        return ""
    known = [i for i, configuration in enumerate(result.configurations) if configuration.can_start]
    reasons = {i: result.unmeasured(i, metric) for i in known}
    aims = {result.configurations[i].start.aim.name.partition(" (")[0] for i in known if not reasons[i]}
    parts = [f"against {' or '.join(sorted(aims))}"] if aims else []
    parts += [f"not measured where {reason}" for reason in sorted(set(reasons.values()) - {""})]
    return join_notes(*parts)


def watched(result: Result, metric: str) -> str:
    """Which state, and which action, a measure is about."""
    if metric not in WATCHED_CURVES:
        return ""
    options = result.study.options
    configuration = result.configurations[0]
    state = "the start state" if options.state is None else f"state {options.state}"
    action = str(options.action)
    if configuration.can_start:
        world = configuration.start.world
        action = world.action_names[column_of(world, options.action or 0)]
        if options.state is not None:
            state = f"state {watched_in(configuration.start, options).name}"
    return f"{action} in {state}" if metric == "action_share" else state


def minus(result: Result, baseline: int | None) -> str:
    return "" if baseline is None else f"minus {result.configurations[baseline].name}, seed by seed"


def metric_title(result: Result, metric: str) -> str:
    span = f", episodes {result.span[0]:,} to {result.span[1]:,}" if result.span and METRICS[metric].curve else ""
    return METRICS[metric].title + span


def short_of_the_span(result: Result, metric: str) -> str:
    if not (result.span and METRICS[metric].curve):
        return ""
    lengths = [result.curve_length(i, "length") for i, batches in enumerate(result.finished) if batches]
    short = min(lengths, default=result.span[1]) < result.span[1]
    return f"some runs end before episode {result.span[1]:,}, and count the episodes that they have" if short else ""


def cut_off(arrays: Iterable[Array | None], limits: tuple[float, float] | None, fate: str = f"are {CUT_OFF}") -> str:
    if limits is None:
        return ""
    values = np.concatenate([[], *(array.ravel() for array in arrays if array is not None)])
    low, high = limits
    sides = []
    if (values < low).any():
        sides.append(f"below {low:.4g}")
    if (values > high).any():
        sides.append(f"above {high:.4g}")
    return f"values {' and '.join(sides)} {fate}".replace(" -", " −") if sides else ""
