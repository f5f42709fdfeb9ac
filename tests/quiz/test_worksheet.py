"""A worksheet is read as a student would read it, worked by hand, and compared with its answers."""

import html
import re
from pathlib import Path

import pytest
from pytest import approx
from support import same_bits

import tdgui
from tdgui.cli import main


def sections(path):
    """Each one's text, with a | between cells."""
    found = re.findall(r"<section>(.*?)</section>", Path(path).read_text("utf-8"), re.DOTALL)
    texts = [html.unescape(re.sub(r"<[^>]+>", "|", re.sub(r"</?b>", "", section))) for section in found]
    return [re.sub(r"\|+", "|", text).replace("\xa0", " ").replace("−", "-") for text in texts]


def given(name, text):
    return re.findall(rf"(?:^|[ |]){re.escape(name)} = ([^;|]+)", text)[-1]


def worked(text):
    """SARSA's target and new value, from nothing but the question."""
    cells = text.split("|")
    actions = cells[cells.index("Q(S,·)") - 4 :][:4]

    def value(row, action):
        return float(cells[cells.index(row) + 1 + actions.index(given(action, text))])

    target = float(given("R", text))
    if "(terminal)" not in text:
        target += float(given("γ", text)) * value("Q(S′,·)", "A′")
    old = value("Q(S,·)", "A")
    return target, old + float(given("α", text)) * (target - old)


def steps_of(path):
    return [int(re.search(r"step ([\d,]+)", text)[1].replace(",", "")) for text in sections(path)]


def test_each_question_can_be_worked_by_hand_and_the_run_does_not_move():
    run = tdgui.train("cliff", episodes=40, gamma=0.9)
    assert tdgui.worksheet(run, "sheet.html") == (Path("sheet.html"), Path("sheet-answers.html"))
    questions, answers = sections("sheet.html"), sections("sheet-answers.html")
    assert len(questions) == len(answers) == 8 and any("(terminal)" in text for text in questions)
    for question, answer in zip(questions, answers, strict=True):
        assert worked(question) == approx([float(given(name, answer)) for name in ("target", "new Q(S,A)")], rel=2e-3)
        assert question.endswith("|target =|new Q(S,A) =|")
    assert steps_of("sheet.html")[-1] > run.steps / 2
    assert same_bits(run, tdgui.train("cliff", episodes=40, gamma=0.9))


def test_a_walk_by_hand_is_asked_step_by_step():
    run = tdgui.Run("cliff")
    for action in ("up", "right", "down"):
        run.step(action)
    tdgui.worksheet(run, "sheet.html", questions=3)
    assert [(given("A", text), given("R", text)) for text in sections("sheet.html")] == [
        ("up", "-1"),
        ("right", "-1"),
        ("down", "-100"),
    ]


def test_a_question_does_not_give_an_earlier_answer_away():
    run = tdgui.Run("cliff", algorithm="q-learning")
    for action in ("up", "right", "down"):  # the fall leads back to the start, which question 1 updated
        run.step(action)
    sheet, answers = tdgui.worksheet(run, "sheet.html", questions=3)
    assert steps_of(sheet) == [1, 2, 3] and given("new Q(S,A)", sections(answers)[0]) == "-0.5"
    assert "|Q(S′,·)|answer 1|0|0|0|" in sections(sheet)[2] and "|Q(S′,·)|-0.5|0|0|0|" in sections(answers)[2]
    assert "stands alone" not in sheet.read_text("utf-8")
    assert "stands alone" in tdgui.worksheet(run, "short.html", questions=2)[0].read_text("utf-8")


def test_a_state_value_is_withheld_only_while_it_is_an_earlier_answer():
    Path("loop.csv").write_text("state,action,next_state,probability,reward\nA,go,B,1,1\nB,go,A,1,2\n")
    run = tdgui.Run(env="loop.csv", algorithm="td", policy="random", alpha=0.5, gamma=0.5, max_steps=100)
    texts = sections(tdgui.worksheet(run, "sheet.html", questions=4, from_step=1)[0])
    assert [(given("V(S)", text), given("V(S′)", text)) for text in texts] == [
        ("0", "0"),
        ("0", "answer 1"),
        ("answer 1", "answer 2"),
        ("answer 2", "answer 3"),
    ]


def test_the_command_writes_what_python_does():
    run = tdgui.train("cliff", episodes=10)
    run.save("run.tdrun")
    tdgui.worksheet(run, "python.html", questions=2, from_step=50)
    for source in ("run.tdrun", "cliff"):
        assert main(["worksheet", source, "--out", "cli.html", "--questions", "2", "--from-step", "50"]) == 0
        assert Path("cli.html").read_bytes() == Path("python.html").read_bytes() and steps_of("cli.html") == [50, 51]


def test_names_stay_text():
    rows = "".join(f"<b>,{action},<script>,1,1\n" for action in ("<i>", "b", "c", "d"))
    Path("task.csv").write_text(f"state,action,next_state,probability,reward\n{rows}")
    page = tdgui.worksheet(tdgui.Run(env="task.csv", algorithm="sarsa"), "sheet.html", 1)[1].read_text("utf-8")
    assert "<script>" not in page and "<i>" not in page and "&lt;script&gt;" in page


@pytest.mark.parametrize(
    ("path", "questions", "message"),
    [("a.pdf", 1, "ends in .html"), ("a.html", 0, "questions = 0"), ("none/a.html", 1, "does not exist")],
)
def test_a_bad_request_writes_nothing(path, questions, message):
    with pytest.raises(tdgui.InputError, match=message):
        tdgui.worksheet(tdgui.Run("cliff"), path, questions)
    assert not list(Path().glob("a*"))


def test_a_task_that_cannot_be_replayed_gets_questions_from_a_copy(monkeypatch):
    run = tdgui.train("cliff", episodes=1, algorithm="sarsa")
    monkeypatch.setattr(type(run.world), "repeats_itself", lambda _: False)
    tdgui.worksheet(run, "sheet.html", questions=2)
    assert len(sections("sheet.html")) == 2 and run.episodes == 1
