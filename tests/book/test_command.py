"""`tdgui book`: its names, its page, and resuming."""

import csv
import json
from pathlib import Path

import pytest
from pytest import approx

from tdgui.book.computing import Book
from tdgui.cli import main
from tdgui.errors import InputError
from tdgui.settings.book import book_lesson, lessons_named


@pytest.fixture(autouse=True)
def fewer_formats(monkeypatch):
    monkeypatch.setattr("tdgui.book.records.FORMATS", (".png", ".csv"))


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("6.2", ["figure-6.2"]),
        ("Example 6.2 Fig. 6.2", ["example-6.2", "figure-6.2"]),
        ("6.6 ex6.5", ["example-6.5", "example-6.6"]),
        ("9.10,9.1", ["figure-9.1", "figure-9.10"]),
        ("7 7.2 chapter 3", ["figure-3.2", "figure-3.5", "figure-7.2", "figure-7.4"]),
    ],
)
def test_names_are_easy_to_guess(words, names):
    assert [lesson.name for lesson in lessons_named(words.split())] == names


@pytest.mark.parametrize(
    ("word", "advice"), [("8.7", "Chapter 8 has figure-8.2"), ("figure-6.6", "example-6.6"), ("2.1", "from 3 to 12")]
)
def test_an_unknown_result_is_refused_before_anything_is_written(word, advice, capsys):
    assert main(["book", "3.2", word, "--out", "book"]) == 2
    assert advice in capsys.readouterr().err
    assert not Path("book").exists()


def test_the_page_gathers_results_and_none_is_computed_twice(capsys):
    assert main(["book", "3.2", "--out", "book"]) == 0
    written = Path("book/figure-3.2.png").stat().st_mtime_ns
    assert main(["book", "3", "--out", "book"]) == 0
    assert "already has 1 of the 2" in capsys.readouterr().err
    assert Path("book/figure-3.2.png").stat().st_mtime_ns == written
    page = Path("book/index.html").read_text("utf-8")
    for part in ('src="figure-3.2.png"', 'src="figure-3.5.png"', "jump that pays 10", "<dd>0.9</dd>", "CPU seconds"):
        assert part in page
    with Path("book/figure-3.2.csv").open(encoding="utf-8-sig") as file:
        values = {(row["x"], row["y"]): float(row["value"]) for row in csv.DictReader(file)}
    assert len(values) == 25 and values["1", "0"] == approx(8.789, abs=5e-4)

    Path("book/figure-3.2.png").unlink()
    Path("book/records/figure-3.5.json").write_text("{")
    assert not any(map(Book(Path("book")).has, lessons_named(["3"])))


def test_a_stopped_study_resumes_with_the_same_numbers():
    lesson = book_lesson("example-6.6")

    def stop_part_way(share):
        if share > 0:
            raise KeyboardInterrupt

    stopped = Book(Path("stopped"), most_seeds=4, workers=1)
    whole = Book(Path("whole"), most_seeds=4)
    for book in (stopped, whole):
        book.prepare()
    with pytest.raises(KeyboardInterrupt):
        stopped.compute(lesson, stop_part_way)
    assert not stopped.has(lesson)
    assert stopped.compute(lesson, lambda _: None).resumed
    assert not whole.compute(lesson, lambda _: None).resumed
    assert Path("stopped/example-6.6.csv").read_bytes() == Path("whole/example-6.6.csv").read_bytes()
    assert not Path("stopped/studies").exists()
    assert "at most 4 runs" in json.loads(Path("whole/records/example-6.6.json").read_text())["caption"]
    assert whole.has(lesson) and not Book(Path("whole")).has(lesson)  # a draft does not pass for the real thing


def test_another_page_is_not_overwritten():
    Path("index.html").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        Book(Path()).prepare()
    assert Path("index.html").read_text() == "mine"
