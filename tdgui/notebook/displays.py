"""The HTML for each thing that a notebook can show."""

import io
from collections.abc import Callable
from functools import singledispatch
from typing import Any

from PIL import Image

from tdgui.charts.data import Chart, Map
from tdgui.charts.figures import pixels
from tdgui.charts.graph.picture import Graph
from tdgui.charts.study import study_picture, usual_figures
from tdgui.charts.study_notes import counted, metric_title
from tdgui.checker import ClassReport, CodeReport, LogReport, TableReport
from tdgui.checker.classroom.grades import HEADINGS
from tdgui.errors import InputError
from tdgui.exact.truth import Solution
from tdgui.learning.explaining.step import Step
from tdgui.notebook import markup
from tdgui.notebook.pictures import run_map, run_picture, solution_map, usual_curve
from tdgui.notebook.steps import step_html
from tdgui.run import Run
from tdgui.run.diagnoses import DIVERGED
from tdgui.run.explanation import task_title
from tdgui.studies.result import Result

DOTS_PER_INCH = 130
PICTURE_WIDTH = 480  # pixels on the page. Two fit side by side, and are sharp on a dense screen.
MOST_RANKS = 20


@singledispatch
def html_of(thing: Any) -> str:
    raise TypeError(f"A {type(thing).__name__} has no display.")


html_of.register(Step, step_html)


@html_of.register
def _run(run: Run) -> str:
    name = f"{run.name}: " if run.name else ""
    counts = f"{counted(run.episodes, 'episode')}, {counted(run.steps, 'step')}"
    heading = f"{name}{run.algorithm.name} on {task_title(run.world.name)}: {counts}"
    if run.diverged:
        return markup.block(heading, markup.paragraphs(DIVERGED))
    policy = "Greedy return" if run.settings.policy is None else "The policy's return"
    is_quick = run.world.model is not None and not run.world.in_python  # showing a run never steps a user's task
    return markup.block(
        heading,
        markup.paragraphs(f"{policy}: {run.evaluate_quickly()}" if is_quick else ""),
        _image(lambda: run_map(run)),
        _image(lambda: run_picture(run, usual_curve(run))) if run.episodes or run.world.continuing else "",
    )


@html_of.register
def _solution(solution: Solution) -> str:
    return markup.block(
        f"{task_title(solution.world.name)} at γ = {solution.gamma:g}: {solution.name}",
        markup.paragraphs(f"Best possible return: {solution.best_return:.6g}"),
        _image(lambda: solution_map(solution)),
    )


@html_of.register
def _table_report(report: TableReport) -> str:
    heading, _, rest = str(report).partition("\n")
    return markup.block(heading, markup.preformatted(rest), _image(lambda: run_map(report.run, truth=report.best)))


@html_of.register
def _updates_report(report: LogReport | CodeReport) -> str:
    heading, _, rest = str(report).partition("\n")
    header = ["updates that agree", "first wrong line", "yours", "ours"]
    row = [report.updates, report.line, *(None if x is None else f"{x:.8g}" for x in (report.theirs, report.ours))]
    return markup.block(heading, markup.table(header, [row]), markup.preformatted(rest) if rest else "")


@html_of.register
def _class_report(report: ClassReport) -> str:
    rows = [grade.summary() for grade in report.grades]
    return markup.block(report.tally, markup.paragraphs(*report.standard), markup.table(HEADINGS, rows))


@html_of.register
def _study(result: Result) -> str:
    heading = f"A study of {counted(len(result.configurations), 'configuration')}: {counted(result.runs_done, 'run')}"
    if not result.runs_done:
        return markup.block(heading)
    ranks = result.ranking(result.main_metric)
    header = ["configuration", metric_title(result, result.main_metric), "± (95%)", "seeds", "verdict"]
    rows = [[rank.name, rank.mean, rank.half_width, rank.seeds, rank.verdict] for rank in ranks[:MOST_RANKS]]
    more = f'These are the best {MOST_RANKS} of {len(ranks):,}. to_frame("summary") has them all.'
    return markup.block(
        heading,
        _image(lambda: study_picture(result, usual_figures(result)[0])),
        markup.table(header, rows),
        markup.paragraphs(more if len(ranks) > MOST_RANKS else ""),
    )


def _image(make: Callable[[], Chart | Map | Graph]) -> str:
    """The picture as HTML. If it cannot be made, as for a task with no finite answer, the reason is shown instead."""
    try:
        picture = make()
    except InputError as error:
        return markup.paragraphs(str(error))
    png = io.BytesIO()
    Image.fromarray(pixels(picture, DOTS_PER_INCH)).save(png, "PNG")
    return markup.image(png.getvalue(), "png", picture.title, PICTURE_WIDTH)
