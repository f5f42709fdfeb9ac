"""A run's progress as charts. However long the run, they hold a bounded number of points."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from tdgui.charts.by_step import STEP_PLOTS, reward_chart, total_chart, weights_chart
from tdgui.charts.colours import NEUTRAL
from tdgui.charts.data import CUT_OFF, Chart, Series, SeriesStyle, join_notes, without_outliers
from tdgui.charts.episodes import BINS, Episodes
from tdgui.charts.fits import MOST_WEIGHTED_STATES, fit_levels, fit_values, has_weighted_error
from tdgui.charts.loops import LOOPS, limits_without_loops, looping
from tdgui.charts.state import MARKED_STATES, NOT_VALUES, holds_values, state_values, true_values
from tdgui.charts.watched import MOST_MARKED, WATCHED_PLOTS, share_chart, value_chart
from tdgui.compiled.jit import Array
from tdgui.exact.evaluation import Evaluation
from tdgui.exact.truth import Solution
from tdgui.learning.loop.rewards import RewardCurve
from tdgui.learning.registry import algorithm_for, predicts
from tdgui.run.formulas import number
from tdgui.run.record import Sample
from tdgui.run.watching import History
from tdgui.settings import Settings
from tdgui.settings.schedules import Visits
from tdgui.worlds.world import World

MOST_OVERLAID = 5
SHORT_RUN = 200  # episodes, up to which nothing is smoothed unasked
SMOOTHING_ALONE = 10  # bins
SMOOTHING_OVERLAID = 25  # more, so that the curves can be told apart
NO_REWARDS = RewardCurve(np.zeros(0, int), np.zeros(0))
PLOTS = {
    "return": "Return",
    "greedy": "Greedy return",
    "error": "Error",
    "weighted": "Error by visits",
    "length": "Episode length",
    "td": "TD error",
    "rates": "ε and α",
    "values": "Values by state",
    "cumulative_reward": "Cumulative reward",
    "total": STEP_PLOTS["total"],  # next to its twin in the menu
    "episodes": "Episodes against steps",
    **WATCHED_PLOTS,
    **STEP_PLOTS,
}


@dataclass
class Progress:
    """What is plotted of one run."""

    name: str
    colour: int
    settings: Settings
    world: World
    table: Array
    episodes: Episodes
    tests: dict[int, Evaluation]  # by episode
    errors: dict[int, float]  # by episode
    truth: Solution | None
    unsolved: str  # why the truth, or the error against it, is missing
    truth_changed: bool = False  # by a mid-run change
    steps: int = 0  # where it stands
    rewards: RewardCurve = NO_REWARDS
    samples: dict[int, Sample] = field(default_factory=dict)  # by step
    weighted_errors: dict[int, float] = field(default_factory=dict)
    history: History | None = None  # of the chosen state

    def label_among(self, runs: list["Progress"]) -> str:
        """Its name in a legend. A run that is plotted alone needs none."""
        return self.name if len(runs) > 1 else ""


def explores_by_settings(settings: Settings) -> bool:
    """Whether ε, the temperature or c plays any part."""
    algorithm = algorithm_for(settings)
    if algorithm.predicts or settings.policy is not None:
        return False
    if settings.behaviour is not None:  # then they can only shape the target policy
        return algorithm.can_evaluate or algorithm.asks("epsilon")
    return algorithm.asks("epsilon") or not algorithm.declared.chooses


def usual_plots(world: World, settings: Settings, few_weights: bool = False) -> list[str]:
    """The kinds of plot, the most telling first."""
    kinds = _usual_for(world, settings)
    if few_weights:
        kinds.insert(0 if world.continuing else 2, "weights")
    return kinds


def _usual_for(world: World, settings: Settings) -> list[str]:
    if world.continuing and algorithm_for(settings).predicts:
        return ["error", "values", "reward", "td", "rates", "total"]
    if world.continuing or algorithm_for(settings).declared.differential:
        return ["reward", "error", "values", "total", "td", "rates"]
    if world.phases and settings.policy is None:  # the map changes at a step
        return ["total", "length", "error", "greedy", "td", "rates"]
    if settings.policy is not None:
        return ["values", "error", "return", "length", "td", "rates"]
    if _is_a_plain_maze(world):
        return ["length", "error", "greedy", "return", "td", "rates"]
    if world.model is None or not holds_values(algorithm_for(settings)):
        return ["return", "greedy", "td", "rates", "length", "values"]
    return ["return", "greedy", "error", "length", "td", "rates"]


def _is_a_plain_maze(world: World) -> bool:
    """Whether only the goal pays, so that every episode has the same return."""
    board = world.board
    return bool(board and board.grid and set(board.cells.flat) <= set(".#SG") and not board.grid.numbers["step"])


def run_chart(
    kind: str, run: Progress, others: list[Progress], episode: int, smoothing: int | None = None, action: int = 0
) -> Chart:
    """`run`, which stands at `episode`, with the latest of the others overlaid. `action` is for its share."""
    runs = [*others[-MOST_OVERLAID:], run]
    match kind:
        case "values":
            chart = _values(runs)
        case "greedy":
            chart = _greedy_returns(runs)
        case "error" | "weighted":
            chart = _errors(runs, kind)
        case "rates":
            chart = _rates(run, alone=not others)
        case "reward":
            chart = reward_chart(runs, smoothing)
        case "total":
            chart = total_chart(runs)
        case "weights":
            chart = weights_chart(runs)
        case "cumulative_reward":
            chart = _cumulative_reward(runs)
        case "episodes":
            chart = _episodes_by_step(runs)
        case "state_value":
            chart = value_chart(runs)
        case "action_share":
            chart = share_chart(runs, action, smoothing)
        case _:
            chart = _by_episode(kind, runs, smoothing)
    notes = [chart.note]
    if chart.y_limits and kind != "action_share":
        notes.append(f"{CUT_OFF} below {number(chart.y_limits[0], 3)}")
    if len(others) > MOST_OVERLAID and kind != "rates":
        notes.append(f"{len(runs)} of {len(others) + 1} ticked runs")
    cursor = None
    if chart.along == "step" and run.steps < run.rewards.steps.max(initial=0):
        cursor = run.steps
    elif chart.along == "episode" and episode < run.episodes.count:
        cursor = episode
    return replace(chart, note=join_notes(*notes), cursor=cursor)


def _window(runs: list[Progress], smoothing: int | None) -> int:
    """The episodes in each mean, for all of these runs. It is a whole number of the widest bins."""
    width = max(each.episodes.width for each in runs)
    if smoothing is None:
        bins = SMOOTHING_ALONE if len(runs) == 1 else SMOOTHING_OVERLAID
        return bins * width if max(each.episodes.count for each in runs) > SHORT_RUN else 1
    return max(round(smoothing / width), 1) * width


def _episode_axis(window: int) -> str:
    """The axis names the smoothing, so that a file of the numbers does too."""
    return "episode" if window == 1 else f"episode (mean of the last {window:,})"


def _by_episode(kind: str, runs: list[Progress], smoothing: int | None) -> Chart:
    column, quantity = {
        "return": ("total", "return"),
        "length": ("length", "steps"),
        "td": ("error", "mean |δ| a step"),
    }[kind]
    window = _window(runs, smoothing)
    run = runs[-1]
    alone = len(runs) == 1
    series = [run.episodes.spread(column, run.colour)] if alone and window > 1 and kind != "td" else []
    for each in runs:
        label = "mean" if alone and window > 1 else each.label_among(runs)
        means = each.episodes.means(column, window)
        series.append(Series(label, each.episodes.ends, means, each.colour))
    limits = without_outliers(series, None, 0.25) if kind == "return" else None
    return Chart(PLOTS[kind], _episode_axis(window), quantity, series, y_limits=limits)


def _cumulative_reward(runs: list[Progress]) -> Chart:
    series = [
        Series(run.label_among(runs), run.episodes.ends, run.episodes.totals("total"), run.colour) for run in runs
    ]
    return Chart(PLOTS["cumulative_reward"], "episode", "reward so far", series)


def _episodes_by_step(runs: list[Progress]) -> Chart:
    series = []
    for run in runs:
        steps = np.append(0, run.episodes.totals("length"))
        series.append(Series(run.label_among(runs), steps, np.append(0, run.episodes.ends), run.colour))
    return Chart(PLOTS["episodes"], "step", "episodes", series)


def _rates(run: Progress, alone: bool) -> Chart:
    settings = run.settings
    rates = {"alpha": ("α", settings.alpha)}
    if explores_by_settings(settings):
        levels = {"softmax": ("temperature", settings.temperature), "ucb": ("c", settings.ucb_c)}
        rates["exploration"] = levels.get(settings.exploration, ("ε", settings.epsilon))
    series = [
        Series(symbol, run.episodes.ends, run.episodes.means(column), colour)
        for colour, (column, (symbol, _)) in enumerate(rates.items())
    ]
    by_visits = any(isinstance(schedule, Visits) for _, schedule in rates.values())
    note = join_notes("" if alone else f"of {run.name}", "at each episode's last step" if by_visits else "")
    return Chart(PLOTS["rates"], _episode_axis(run.episodes.width), "value", series, note=note)


def _measured(run: Progress, points: dict[int, float], runs: list[Progress]) -> Series:
    x, y = np.array(sorted(points.items()), float).reshape(-1, 2).T
    return Series(run.label_among(runs), x, y, run.colour, "line" if len(x) > MOST_MARKED else "points")


def _greedy_returns(runs: list[Progress]) -> Chart:
    series = []
    for run in runs:
        means = {episode: test.mean for episode, test in run.tests.items()}
        series.append(_measured(run, means, runs))
    truth = runs[-1].truth
    level = ("best possible", truth.best_return) if truth else None
    tests = [_test_columns(run) for run in runs]
    _, all_returns, all_truncated = np.hstack(tests)
    limits = limits_without_loops(all_returns, all_truncated, truth.best_return if truth else None)
    limits = limits or without_outliers(series, level, 0.8)
    for tier, run in enumerate(runs):
        episodes, returns, truncated = tests[tier]
        loops = looping(run.world, returns, truncated)
        if loops.any():
            label = "" if series[-1].style == "crosses" else LOOPS  # the legend explains the crosses once
            series.append(Series(label, episodes[loops], returns[loops], run.colour, "crosses", tier=tier))
    return Chart(PLOTS["greedy"], "episode", "return", series, level, _how_tested(runs), y_limits=limits)


def _test_columns(run: Progress) -> Array:
    """Three rows, with a column for each test: its episode, its mean return, and the share that was truncated."""
    return np.array([(episode, test.mean, test.truncated) for episode, test in run.tests.items()]).reshape(-1, 3).T


def _how_tested(runs: list[Progress]) -> str:
    played = {test.episodes for run in runs for test in run.tests.values()}  # an exact test plays no episodes
    sampled = sorted(played - {0})
    if not sampled:
        return "computed exactly" if played else "no tests yet"
    counts = f"{sampled[0]:,}" if len(sampled) == 1 else f"{sampled[0]:,} to {sampled[-1]:,}"
    return f"{'partly ' if 0 in played else ''}sampled, {counts} episodes each"


def _errors_of(run: Progress, by_step: bool, weighted: bool) -> dict[int, float]:
    if not by_step:
        return run.weighted_errors if weighted else run.errors
    errors = {step: sample.weighted_error if weighted else sample.error for step, sample in run.samples.items()}
    return {step: error for step, error in errors.items() if error is not None}


def _errors(runs: list[Progress], kind: str) -> Chart:
    weighted = kind == "weighted"
    by_step = runs[-1].world.continuing
    series = [_measured(each, _errors_of(each, by_step, weighted), runs) for each in runs]
    series += fit_levels(runs, series, weighted)
    truths = {each.truth.name for each in runs if each.truth and not each.truth.unmeasured}
    notes = [f"against {name}" for name in truths] if len(truths) < 2 else ["each against what it converges to"]
    if truths and any(each.truth_changed for each in runs):
        notes.append("earlier points are against the true values of their time")
    for each in runs:
        reason = (each.truth and each.truth.unmeasured) or each.unsolved
        if reason:
            notes.append(f"{each.name}: {reason}" if truths and len(runs) > 1 else reason)
        elif weighted and each.truth and not has_weighted_error(each.truth):
            notes.append(f"not measured on a table of over {MOST_WEIGHTED_STATES:,} states")
    quantity = "RMS error, by visits" if weighted else "RMS error"
    return Chart(PLOTS[kind], "step" if by_step else "episode", quantity, series, note=join_notes(*notes))


def _values(runs: list[Progress]) -> Chart:
    """Each state's value beside the true one, which is dashed."""
    run = runs[-1]
    alike = [each for each in runs if len(each.table) == len(run.table)]
    known = run.truth or run.world.model
    states = np.arange(len(run.table)) if known is None else np.flatnonzero(known.reachable)
    stride = math.ceil(len(states) / BINS)
    states = states[::stride]
    style: SeriesStyle = "points" if len(states) < MARKED_STATES else "line"
    series = []
    truths: dict[tuple[str, bytes], Series] = {}  # runs with the same true values share one line
    for each in alike:
        values = state_values(each.world, each.table, states)
        label = each.name if len(runs) > 1 else "estimate"
        series.append(Series(label, states, values, each.colour, style))
        if each.truth and not each.truth.unmeasured:
            true = true_values(each.truth, states)
            name = "true V" if each.truth.predicted else each.truth.name
            truths[name, true.tobytes()] = Series(name, states, true, each.colour, "dashed")
    series += [replace(truth, colour=NEUTRAL) if len(truths) == 1 else truth for truth in truths.values()]
    series += fit_values(alike, states)
    x_label = "state" if stride == 1 else f"state (one of every {stride:,} is shown)"
    y_label = "V" if predicts(run.settings) else "max Q"
    note = join_notes(
        "" if len(alike) == len(runs) else "runs with other states are left out",
        "" if all(holds_values(algorithm_for(each.settings)) for each in alike) else NOT_VALUES,
    )
    return Chart("Values", x_label, y_label, series, note=note)
