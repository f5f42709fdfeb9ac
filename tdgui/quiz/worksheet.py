"""Some of a run's updates as a worksheet and its answers: two pages of HTML, made to be printed."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from string import Template

from tdgui.errors import InputError, whole_number
from tdgui.files.writing import PathName, check_writable, write_text
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.loop.state import NEVER
from tdgui.quiz.question import Answer, Question, is_worth_asking, question_for
from tdgui.run import Run, travel
from tdgui.run.arithmetic import arithmetic, line_text
from tdgui.run.explanation import remarks, task_title
from tdgui.run.formulas import SYMBOLS, number
from tdgui.run.timeline import Timeline
from tdgui.settings.sources import RESOURCES
from tdgui.settings.text_files import read_text

USUAL_QUESTIONS = 8
MOST_QUESTIONS = 200
LONGEST_SEARCH = 3000  # steps, in the search for one question
LONGEST_SEARCH_BY_EPISODE = 50_000  # likewise, for a method that learns only as an episode ends
ENDING_EVERY = 4  # one question in so many is on an episode's last step
ANY_SIZE = 2**62  # bytes
DECLARATIONS = ("NAME", "CONVERGES_TO", "FORM_OF", "TABULAR", "TRACE", "DIFFERENTIAL")
INSTRUCTIONS = (
    "In each question the agent was in state S, took action A, got reward R and came to S′. The values are those from "
    "just before the update. Work out the target, which is the number that the value moves towards, and then the new "
    "value. Give at least three digits."
)
STANDALONE = "Each question stands alone."
LINKED = "Where a value is given as “answer” and a number, use the new value that you found in that question."


def worksheet(
    run: Run, path: PathName, questions: int = USUAL_QUESTIONS, from_step: int | None = None
) -> tuple[Path, Path]:
    """Writes a worksheet to an .html file, and its answers beside it. Returns both paths. The run does not move.

    The updates are spread over the run so far, or else they follow one another `from_step` on, counted from 1.
    """
    return Worksheet(run, path, questions, from_step).write()


def answers_path(path: PathName) -> Path:
    return Path(path).with_stem(f"{Path(path).stem}-answers")


def check_request(path: PathName, questions: int) -> None:
    """Refuses now what would be refused after the work."""
    whole_number("questions", questions, MOST_QUESTIONS, least=1)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a worksheet's name ends in .html. A browser can print it, or save it as PDF.")
    check_writable(path)
    check_writable(answers_path(path))


class Worksheet:
    """A worksheet that is ready to be written. It holds a copy of the run, so any thread can write it."""

    def __init__(self, run: Run, path: PathName, questions: int, from_step: int | None = None) -> None:
        check_request(path, questions)
        _ = run.algorithm.functions  # refuses code that the user has not agreed to run
        run.advance(run.steps)  # takes up any edit to its table
        self.path = Path(path)
        self.count = questions
        self.from_step = None if from_step is None else whole_number("from_step", from_step, least=1)
        self.so_far = run.timeline.position
        # A task that never repeats itself has no record to follow, so the questions come from a new run of it.
        self.copy = run.timeline.replica() if run.world.repeats_itself() else Timeline(run.present().with_own_env())
        self.copy.learners.copy_bytes = ANY_SIZE

    def write(self) -> tuple[Path, Path]:
        asked = []
        answered = []
        answers: list[Answer] = []
        is_linked = False
        for place, question in enumerate(self._questions(), 1):
            # Steps that are close together share states, so this question's numbers could give earlier answers away.
            posed = question_for(question.step, self.copy.learners.world.at(self.copy.steps), answers)
            assert posed
            answers.append(question.answer)
            is_linked |= posed.uses_earlier_answers
            heading = f"<h2>{place} <small>step {self.copy.steps:,}</small></h2>"
            asked.append(f"<section>{heading}{posed.html()}{_blanks(question)}</section>")
            answered.append(f"<section>{heading}{question.html()}{_working(question, self.copy)}</section>")
        if not asked:
            raise InputError("No update was found that changes a value and is short enough to work by hand.")
        instructions = _instructions(self.copy.learners.algorithm, is_linked)
        write_text(self.path, self._page("Worksheet", [instructions, *asked]))
        write_text(answers_path(self.path), self._page("Answers", answered))
        return self.path, answers_path(self.path)

    def _questions(self) -> Iterator[Question]:
        """The questions in turn. While one is yielded, the copy of the run stands at its step."""
        copy = self.copy
        spread = self.from_step is None and self.so_far.steps > self.count
        _skip_to(copy, (self.from_step or 1) - 1)
        for place in range(self.count):
            if spread:  # closer together at first, when the values change most
                _skip_to(copy, self.so_far.steps * place**2 // self.count**2)
            wants_an_ending = spread and self.so_far.episodes >= self.count and (place + 1) % ENDING_EVERY == 0
            if question := _next_question(copy, wants_an_ending):
                yield question
            elif not spread:
                return

    def _page(self, kind: str, parts: list[str]) -> str:
        learners = self.copy.learners
        title = f"{kind}: {learners.algorithm.name} on {task_title(learners.world.name)}"
        template = Template(read_text(RESOURCES / "templates" / "worksheet.html"))
        return template.substitute(title=escape(title), body="\n".join(parts))


def _skip_to(copy: Timeline, steps: int) -> None:
    """Moves on to a step by way of the run's checkpoints, so that a long run is not trained again."""
    recorded = min(steps, copy.end.steps)
    if recorded > copy.steps + copy.checkpoints.spacing:
        travel.seek(copy, recorded)
    copy.forward(steps)


def _next_question(copy: Timeline, at_an_ending: bool) -> Question | None:
    """An update that changes nothing is passed over, unless its action was chosen by hand."""
    algorithm = copy.learners.algorithm
    learns_at_the_end = algorithm.asks("episode") and not algorithm.asks("n_step")
    longest = LONGEST_SEARCH_BY_EPISODE if learns_at_the_end else LONGEST_SEARCH
    last = copy.steps + longest
    while copy.steps < last and not copy.diverged:
        if at_an_ending or learns_at_the_end:
            ending = copy.episodes + 1
            copy.forward(copy.steps + longest // 2, ending, explain=(NEVER, ending))
            at_an_ending = False
        else:
            copy.forward(copy.steps + 1, explain=(copy.steps + 1, NEVER))
        step = copy.learners.last_step
        if step and (step.by_hand or is_worth_asking(step)):
            question = question_for(step, copy.learners.world.at(copy.steps))
            if question:
                return question
    return None


def _instructions(algorithm: Algorithm, is_linked: bool) -> str:
    """The top of the worksheet. The rule is the algorithm's own text, less the lines that only tdgui reads."""
    lines = [line for line in algorithm.code.listing.splitlines() if line.partition(" = ")[0] not in DECLARATIONS]
    lines = [line for line in lines if not line.startswith(("import ", "from "))]
    rule = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    names = (*algorithm.declared.asks, *algorithm.declared.options, *algorithm.declared.memory)
    symbols = [f"<code>{name}</code> is {SYMBOLS[name]}" for name in names if SYMBOLS.get(name, name) != name]
    key = f"In it, {', '.join(symbols)}."
    instructions = f"{INSTRUCTIONS} {LINKED if is_linked else STANDALONE} This is the rule:"
    return f'<p class="name">Name:</p><p>{instructions}</p><pre>{escape(rule)}</pre><p>{key}</p>'


def _blanks(question: Question) -> str:
    return f'<p class="blanks"><span>target =</span><span>new {escape(question.cell)} =</span></p>'


def _working(question: Question, copy: Timeline) -> str:
    step = question.step
    world = copy.learners.world.at(copy.steps)
    lines = "".join(f"<li>{escape(line_text(line))}</li>" for line in arithmetic(step, world))
    notes = " ".join(remarks(step, copy.learners.settings, world))
    target = number(question.target, question.digits)
    new_value = number(question.new_value, question.digits)
    answer = f"<span>target = {target}</span><span>new {escape(question.cell)} = {new_value}</span>"
    return f'<ul>{lines}</ul><p>{escape(notes)}</p><p class="answer">{answer}</p>'
