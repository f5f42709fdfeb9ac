"""The window's plots, for a run that is not in a window."""

from tdgui.charts.colours import algorithm_colour
from tdgui.charts.data import Chart
from tdgui.charts.episodes import Episodes
from tdgui.charts.fits import has_weighted_error
from tdgui.charts.progress import PLOTS, Progress, run_chart, usual_plots
from tdgui.charts.scales import on_log_axes, uncut
from tdgui.charts.watched import WATCHED_PLOTS
from tdgui.errors import InputError, bad_setting, suggest, whole_number
from tdgui.exact.evaluation import QUICK_WORK, evaluate
from tdgui.run import Run
from tdgui.run.by_hand import column_of
from tdgui.run.record import Sample
from tdgui.run.watching import GivenState, Watched, history_of
from tdgui.studies.by_step import has_few_weights

NEED_TRUTH = ("greedy", "error", "weighted", "values", "reward", "state_value")
NEED_REPLAY = ("greedy", "error", "weighted", "weights")
MEASUREMENTS = 60  # along a replay


def chart_of(
    run: Run,
    kind: str | None = None,
    *,
    state: GivenState = None,
    action: int | str = 0,
    smoothing: int | None = None,
    log_x: bool = False,
    log_y: bool = False,
) -> Chart:
    """`kind` is one of `PLOTS`, by default the most telling for the task. `state` is by default the start state."""
    kind = kind or usual_plots(run.world, run.settings, has_few_weights(run.features, run.learners.q[0]))[0]
    if kind not in PLOTS:
        raise bad_setting("kind", kind, f"there is no such plot. {suggest(kind, PLOTS)}")
    if smoothing is not None:
        whole_number("smoothing", smoothing, 10**12, 1)
    progress = _progress_of(run)
    if kind in NEED_TRUTH:
        try:
            progress.truth = run.truth()
        except InputError as error:
            progress.unsolved = str(error)
    if kind in NEED_REPLAY:
        _measure(run, progress, kind)
    if kind in WATCHED_PLOTS:
        progress.history = history_of(run.timeline, Watched.of(run.timeline.start, state))
    chart = run_chart(kind, progress, [], run.episodes, smoothing, column_of(run.world, action))
    return on_log_axes(uncut(chart) if log_y else chart, log_x, log_y)


def _progress_of(run: Run) -> Progress:
    episodes = Episodes()
    episodes.extend(run.timeline.log)
    record = run.timeline.record
    return Progress(
        name=run.name or run.algorithm.name,
        colour=algorithm_colour(run.settings),
        settings=run.settings,
        world=run.world,
        table=run.features.by_row(run.weights) if run.features else run.q,
        episodes=episodes,
        tests=run.recorded_evaluations(),
        errors=dict(record.errors),
        weighted_errors=dict(record.weighted_errors),
        samples=dict(record.samples),
        truth=None,
        unsolved="",
        steps=run.steps,
        rewards=run.reward_curve,
    )


def _measure(run: Run, progress: Progress, kind: str) -> None:
    """Fills in what a window measures as it trains. The run's own periodic tests are used if it has any."""
    if kind == "greedy" and (progress.tests or run.settings.policy is not None):
        progress.tests = progress.tests or {run.episodes: run.evaluate_quickly()}
        return
    truth = progress.truth
    features = run.features
    for steps, episodes, weights in run.weight_history(MEASUREMENTS):
        table = features.by_row(weights) if features else weights
        world = run.learners.world.at(steps)
        if kind == "greedy":
            acting_features = run.learners.acting_features
            acting = weights if acting_features else table
            progress.tests[episodes] = evaluate(
                world, acting, run.settings.seed, run.settings.eval_episodes, QUICK_WORK, None, acting_features
            )
            continue
        error = None
        weighted = None
        if truth and not truth.unmeasured:
            error = float(truth.rms_error(table))
            progress.errors.setdefault(episodes, error)
            if has_weighted_error(truth) and kind == "weighted":
                weighted = float(truth.weighted_error(table))
                progress.weighted_errors.setdefault(episodes, weighted)
        drawn = weights.ravel().tolist() if has_few_weights(features, weights) else []
        progress.samples.setdefault(steps, Sample(error, drawn, weighted))
