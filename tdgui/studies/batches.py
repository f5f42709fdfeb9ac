"""A batch: some seeds of one configuration, trained and measured together. It is the unit of work and of saving."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.compiled.lanes import LANES
from tdgui.learning.learners import Learners
from tdgui.learning.loop.program import FEWEST_IN_LANES
from tdgui.learning.loop.rewards import MARKS
from tdgui.learning.loop.state import DIVERGED, NEVER
from tdgui.run.pace import Pace
from tdgui.run.start import Start
from tdgui.studies.by_step import StepTests, greedy_gains, reward_curves, reward_metrics
from tdgui.studies.design import Configuration, Options, Study
from tdgui.studies.measuring import (
    Arrays,
    Tests,
    averaged_metrics,
    episode_curves,
    spacing,
    steps_to_mark,
    stop_if_set,
)
from tdgui.studies.metrics import CURVES, TRUNCATED
from tdgui.studies.statistics import CURVE_POINTS, Moments, bin_width, binned
from tdgui.studies.truths import truth_for
from tdgui.studies.watching import Watch

KEPT_VALUES = 1e8  # per-seed episodes that a study keeps. Past that it keeps running summaries and a sample.
BATCH_EPISODES = 200_000
MOST_EPISODES = 2_000_000  # in a batch that has grown to fill the lanes
BATCH_CELLS = 2_000_000
FULL_VECTORS = 16  # seeds. Lanes past the last full vector go one by one.
FEWEST_BATCHES = 16  # enough to share out among many cores
BATCHES_A_CORE = 4  # enough among a few
WORTH_LANES = 2_000_000  # a study's steps. Fewer take a few hundredths of a second without lanes.
WORTH_SAVING = 100_000_000  # a study's steps, from which some batches have to end well before it does
USUAL_EPISODE = 100  # steps: a guess, for sizing a budget in episodes
FIRST_SLICE = 2**14  # steps of all seeds together, where none calls Python
SLICE_SECONDS = 0.1
SHORTEST_SLICE = 16  # steps of each seed
SLICE_UPDATES = 2**27  # the most that a slice could update, however fast the last one was: about 0.3 s


@dataclass(frozen=True)
class Part:
    """Which of a study's runs a batch holds."""

    configuration: int
    first: int  # counted from the configuration's first seed
    count: int

    @property
    def key(self) -> str:
        return f"{self.configuration}-{self.first}"

    @property
    def end(self) -> int:
        return self.first + self.count


@dataclass(frozen=True)
class Batch:
    """All that another process needs to do the work."""

    part: Part
    start: Start
    options: Options
    keep_curves: bool = True
    summarise: bool = False
    weighted: bool = False  # whether the error is also weighted by visits
    in_lanes: bool = False  # whether the study is large enough to pay for compiling the lanes' loop


def batch_of(
    study: Study, part: Part, keep_curves: bool = True, summarise: bool = False, in_lanes: bool = False
) -> Batch:
    start = study.configurations[part.configuration].start
    return Batch(part, start, study.measuring, keep_curves, summarise, study.weights_errors, in_lanes)


def plan_batches(study: Study, done: Sequence[Sequence[Part]], cores: int = FEWEST_BATCHES) -> list[Batch]:
    """The batches still to do, given each configuration's finished parts in order.

    Their sizes depend on the study and the machine's `cores`, so that no result depends on the number of workers.
    """
    batches = []
    configurations = study.configurations
    steps = sum(map(_likely_steps, configurations))
    in_lanes = steps >= WORTH_LANES
    fewest = cores if steps < WORTH_SAVING else 2 * cores
    for i, configuration in enumerate(configurations):
        seeds = configuration.seeds
        episodes = max(configuration.settings.expected_episodes, 1)
        size = _batch_size(configuration, len(configurations), cores, fewest)
        allowance = KEPT_VALUES / len(configurations) / max(episodes, min(configuration.settings.steps or 0, MARKS))
        kept = seeds if seeds <= allowance else math.ceil(min(allowance / 5, 1000))
        for gap in _gaps(done[i], seeds):
            in_sample = max(kept - gap.start, 0)  # a batch keeps the curves of all of its seeds, or of none
            for seeds_alike in (gap[:in_sample], gap[in_sample:]):
                for some in _split(seeds_alike, size):
                    part = Part(i, some.start, len(some))
                    batches.append(batch_of(study, part, some.start < kept, kept < seeds, in_lanes))
    return batches


def _likely_steps(configuration: Configuration) -> int:
    settings = configuration.settings
    steps = settings.steps or settings.expected_episodes * min(configuration.start.world.limit, USUAL_EPISODE)
    return configuration.seeds * steps * (1 + settings.planning_steps)


def _batch_size(configuration: Configuration, configurations: int, cores: int, fewest: int) -> int:
    """Seeds enough to fill the lanes, unless that would make fewer than the `fewest` batches, or take much memory."""
    world = configuration.start.world
    if world.in_python:
        return 1
    features = configuration.start.features
    cells = max(world.shape[0], features.count if features else 0) * world.shape[1]
    episodes = max(configuration.settings.expected_episodes, 1)
    runs = configuration.seeds * configurations
    usual = min(BATCH_EPISODES // episodes, math.ceil(runs / min(BATCHES_A_CORE * cores, FEWEST_BATCHES)))
    filling = min(LANES, MOST_EPISODES // episodes, math.ceil(runs / min(fewest, FEWEST_BATCHES)))
    size = max(min(max(usual, filling), BATCH_CELLS // cells), 1)
    if FULL_VECTORS < size < configuration.seeds:
        return size - size % FULL_VECTORS
    return math.ceil(configuration.seeds / math.ceil(configuration.seeds / size))  # no small batch is left over


def _split(seeds: range, size: int) -> list[range]:
    """Batches of this size. Seeds left over that are too few for lanes join the last one, where that has lanes."""
    firsts = seeds[::size]
    if len(firsts) > 1 and size >= FULL_VECTORS and seeds.stop - firsts[-1] < FEWEST_IN_LANES:
        firsts = firsts[:-1]
    return [range(first, end) for first, end in pairwise([*firsts, seeds.stop])]


def _gaps(done: Sequence[Part], seeds: int) -> Iterator[range]:
    """Stored batches can have any sizes, since another version may have planned them."""
    first = 0
    for part in done:
        yield range(first, part.first)
        first = part.end
    yield range(first, seeds)


def run_batch(batch: Batch, cancel: Event | None = None) -> Arrays:
    """Keys: "curve/…" for each seed's curves, "summary/…" for their moments, "metric/…", and sums of maps."""
    start = batch.start.with_own_env()
    settings = start.settings
    options = batch.options
    learners = start.learners(range(settings.seed + batch.part.first, settings.seed + batch.part.end))
    learners.program.may_use_lanes &= batch.in_lanes
    had_model = start.world.model is not None
    testing = bool(had_model or settings.eval_every) if options.evaluate is None else options.evaluate
    truth = truth_for(batch.start, cancel) if testing else None
    stop_if_set(cancel)

    tests = Tests(learners, truth, cancel, batch.weighted)
    step_tests = StepTests(learners, truth)
    watch = Watch(start, learners, options) if options.watches else None
    pace = Pace(SLICE_SECONDS)
    if not start.world.in_python and learners.algorithm.built_in and not start.features:
        pace.steps = FIRST_SLICE
    _, budget = learners.budget
    every = settings.eval_every
    for episodes in range(every, budget + 1, every) if every and testing else ():
        _train(learners, episodes, pace, cancel, step_tests, watch)
        there = learners.cursors["episodes"] == episodes
        if not there.any():
            break
        tests.take(there)
    _train(learners, budget, pace, cancel, step_tests, watch)
    if testing:
        tests.take(np.ones(batch.part.count, bool))
    tested = tests.results() if testing else {}

    curves = episode_curves(learners, truth)
    curves |= {name: values[:, :-1].copy() for name, values in tested.items() if values.shape[1] > 1}
    metrics = averaged_metrics(curves, options.span, every)
    metrics |= {name: values[:, -1].copy() for name, values in tested.items()}
    if settings.steps:
        curves |= reward_curves(learners, settings.steps) | step_tests.curves
        metrics |= reward_metrics(learners) | step_tests.metrics()
    if truth and learners.policy is None and truth.goes_on:
        metrics["gain"] = greedy_gains(learners, truth, cancel)
    if had_model and start.world.model is None:
        metrics["model_withdrawn"] = np.ones(batch.part.count, bool)
    if options.mark is not None:
        metrics["steps_to_mark"], metrics["missed_mark"] = steps_to_mark(curves, options.mark)
    diverged = learners.cursors["status"] == DIVERGED
    metrics["diverged"] = diverged

    arrays = {f"metric/{name}": values for name, values in metrics.items()}
    arrays["steps"] = learners.cursors["steps"].sum()
    learned = learners.q[~diverged].sum(axis=0)
    arrays["table"] = start.features.by_row(learned) if start.features else learned
    if start.features:
        arrays["weights"] = learned
    arrays["visits"] = learners.visits[~diverged].sum(axis=0)
    arrays["given_tables"] = _checksum(start)
    if batch.keep_curves:
        arrays |= {f"curve/{name}": curves[name] for name in ("weights", TRUNCATED) if name in curves}
    if watch:
        arrays |= watch.arrays(truth, batch.keep_curves)
    for name in CURVES.keys() & curves.keys():
        if batch.keep_curves:
            arrays[f"curve/{name}"] = curves[name]
        if batch.summarise and budget != NEVER:
            length = budget // spacing(name, every)
            moments = Moments.of(binned(curves[name], length, bin_width(length, CURVE_POINTS)))
            arrays[f"summary/{name}"] = np.array([moments.count, moments.mean, moments.squares])
    return arrays


def _checksum(start: Start) -> Array:
    """Of the tables and the task's code. A changed cell or line need not show in the runs that are repeated."""
    tables = [
        np.asarray(table, "<f8").tobytes()
        for table in (start.initial, start.policy, start.behaviour)
        if table is not None
    ]
    features = start.features.digest if start.features else ""
    task = start.world.own_functions.code.meaning if start.world.own_functions else ""
    return np.array(zlib.crc32(b"".join([*tables, features.encode(), task.encode()])))


def _train(
    learners: Learners, episodes: int, pace: Pace, cancel: Event | None, tests: StepTests, watch: Watch | None
) -> None:
    """Trains in slices of about equal time, between which it can be cancelled."""
    settings = learners.settings
    cursors = learners.cursors
    budget, _ = learners.budget
    # Steps can turn slow all at once, when a long episode fills the traces.
    traces = min(learners.q[0].size, learners.world.limit) if settings.lambda_ else 0
    width = learners.features.width if learners.features else 1
    longest_slice = SLICE_UPDATES // (width * (traces + settings.n_step + 8 * settings.planning_steps) + 32 + 8 * width)
    while True:
        last_step, last_episode = watch.next_stop(episodes) if watch else (NEVER, episodes)
        going = (cursors["episodes"] < last_episode) & (cursors["steps"] < budget) & (cursors["status"] != DIVERGED)
        if not going.any():
            return
        stop_if_set(cancel)
        with pace as steps:
            each = max(min(steps, longest_slice) // int(going.sum()), SHORTEST_SLICE)
            learners.advance(min(int(cursors["steps"][going].min()) + each, budget, tests.due, last_step), last_episode)
        tests.take_if_due()
        if watch:
            watch.read_if_due()
