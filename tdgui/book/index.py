"""The page that shows a folder's results."""

from html import escape
from itertools import groupby
from pathlib import Path
from string import Template
from typing import Any

import tdgui
from tdgui.book.records import Record, figure_files, read_record
from tdgui.charts.study_notes import counted
from tdgui.files.writing import write_text
from tdgui.settings import Settings
from tdgui.settings.algorithms import is_own
from tdgui.settings.book import BOOK, CHAPTERS, BookLesson, book_lessons
from tdgui.settings.sources import RESOURCES, read_text, read_toml
from tdgui.studies.design import Study

INDEX = "index.html"
MOST_LETTERS = 200  # of a setting's value. A longer one is left to the lesson's file.


def settings_shown(lesson: BookLesson, study: Study) -> dict[str, str]:
    """The settings that the lesson's file or its preset chooses, then the study's runs."""
    chosen = read_toml(lesson.path)
    usual = Settings().given()
    options = study.options
    shown: dict[str, Any] = {
        key: chosen.get(key, value) if is_own(value) or key == "env" else value
        for key, value in study.base.given().items()
        if (key in chosen or value != usual.get(key)) and key not in options.vary
    }
    shown |= options.vary
    for part in options.configurations:
        shown[f"“{part.get('name', '')}”"] = {key: value for key, value in part.items() if key != "name"}
    methods = [panel.method for panel in options.panels]
    shown |= {"method": list(dict.fromkeys(methods))} if all(methods) else {"seeds": options.seeds}
    return {key: _written(value) for key, value in shown.items() if value != {}}


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_written(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(f"[{_written(each)}]" if isinstance(each, list | tuple) else _written(each) for each in value)
    if isinstance(value, str):
        return Path(value).name if value.startswith(str(BOOK)) else "…" if len(value) > MOST_LETTERS else value
    return str(value).lower() if isinstance(value, bool) else f"{value:.6g}" if isinstance(value, float) else f"{value}"


def write_index(folder: Path) -> None:
    """It shows every result that the folder holds, whichever command computed it."""
    lessons = book_lessons()
    done = {lesson: record for lesson in lessons if (record := read_record(folder, lesson))}
    contents = []
    sections = []
    for chapter, group in groupby(done, lambda lesson: lesson.chapter):
        members = list(group)
        heading = f"{chapter}. {CHAPTERS[chapter]}"
        links = (f'<a href="#{each.name}">{escape(done[each].title.partition(":")[0])}</a>' for each in members)
        contents.append(f"<li><b>{heading}</b> {' '.join(links)}</li>")
        sections += [f"<h2>{heading}</h2>", *(_section(folder, each, done[each]) for each in members)]
    page = Template(read_text(RESOURCES / "templates" / "book.html")).substitute(
        count=f"{len(done)} of the {len(lessons)}" if len(done) < len(lessons) else f"All {len(done)}",
        time=duration(sum(record.seconds for record in done.values())),
        version=tdgui.__version__,
        contents="\n".join(contents),
        sections="\n".join(sections),
    )
    write_text(folder / INDEX, page)


def _section(folder: Path, lesson: BookLesson, record: Record) -> str:
    title = escape(record.title)
    settings = (f"<dt>{escape(key)}</dt><dd>{escape(value)}</dd>" for key, value in record.settings.items())
    files = (f'<a href="{path.name}">{path.suffix[1:].upper()}</a>' for path in figure_files(folder, lesson))
    time = f"{duration(record.seconds)} ({record.cpu_seconds:.1f} CPU seconds){', after resuming' * record.resumed}"
    return f"""<section id="{lesson.name}">
<figure>
<img src="{lesson.name}.png" alt="{title}">
<figcaption><b>{title}.</b> {escape(record.caption)}</figcaption>
</figure>
<dl>{"".join(settings)}<dt>time</dt><dd>{time}</dd></dl>
<p class="more">{" ".join(files)} Open it in the window with <code>tdgui {lesson.name}</code></p>
</section>"""


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{counted(minutes, 'minute')} {rest} s" if minutes else f"{seconds:.1f} s"
