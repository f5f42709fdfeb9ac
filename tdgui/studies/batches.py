"""Cutting a study into batches. A batch is some seeds of one configuration, and is the unit of work and of saving."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tdgui.compiled.lanes import LANES
from tdgui.learning.loop.program import MANY_IN_LANES
from tdgui.learning.loop.rewards import MARKS
from tdgui.run.start import Start
from tdgui.studies.design import Configuration, Study
from tdgui.studies.options import Options

KEPT_VALUES = 1e8  # per-seed episodes that a study keeps. Past that it keeps running summaries and a sample.
SAMPLE_SHARE = 0.2  # of those values, that the sample may use
LARGEST_SAMPLE = 1000  # seeds
BATCH_EPISODES = 200_000
MOST_EPISODES = 2_000_000  # in a batch that has grown to fill the lanes
BATCH_CELLS = 2_000_000
FULL_VECTORS = 16  # seeds. Lanes past the last full vector go one by one.
FEWEST_BATCHES = 16  # enough to share out among many cores
BATCHES_A_CORE = 4  # enough among a few
WORTH_LANES = 2_000_000  # a study's steps. Fewer take a few hundredths of a second without lanes.
WORTH_SAVING = 100_000_000  # a study's steps, from which some batches have to end well before it does
USUAL_EPISODE = 100  # steps: a guess, for sizing a budget in episodes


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
        size = _batch_size(configuration, len(configurations), cores, fewest)
        kept = _seeds_with_curves(configuration, len(configurations))
        for gap in _gaps(done[i], seeds):
            in_sample = max(kept - gap.start, 0)  # a batch keeps the curves of all of its seeds, or of none
            for seeds_alike in (gap[:in_sample], gap[in_sample:]):
                for some in _split(seeds_alike, size):
                    part = Part(i, some.start, len(some))
                    keep_curves = some.start < kept
                    batches.append(batch_of(study, part, keep_curves, summarise=kept < seeds, in_lanes=in_lanes))
    return batches


def _seeds_with_curves(configuration: Configuration, configurations: int) -> int:
    """How many of a configuration's seeds keep their curves: all, or a sample if those would be too large."""
    settings = configuration.settings
    curve_length = max(settings.expected_episodes, min(settings.steps or 0, MARKS), 1)
    room = KEPT_VALUES / configurations / curve_length
    if configuration.seeds <= room:
        return configuration.seeds
    return math.ceil(min(SAMPLE_SHARE * room, LARGEST_SAMPLE))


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
    if len(firsts) > 1 and size >= FULL_VECTORS and seeds.stop - firsts[-1] < MANY_IN_LANES:
        firsts = firsts[:-1]
    return [range(first, end) for first, end in pairwise([*firsts, seeds.stop])]


def _gaps(done: Sequence[Part], seeds: int) -> Iterator[range]:
    """Stored batches can have any sizes, since another version may have planned them."""
    first = 0
    for part in done:
        yield range(first, part.first)
        first = part.end
    yield range(first, seeds)
