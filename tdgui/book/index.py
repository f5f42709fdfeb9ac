"""The page that shows a folder's results."""

from html import escape
from itertools import groupby
from pathlib import Path
from string import Template

import tdgui
from tdgui.book.records import Record, figure_files, read_record
from tdgui.charts.study_notes import counted
from tdgui.files.writing import write_text
from tdgui.settings.book import CHAPTERS, BookLesson, book_lessons
from tdgui.settings.sources import RESOURCES
from tdgui.settings.text_files import read_text

INDEX = "index.html"


def write_index(folder: Path) -> None:
    """The page shows every result that the folder holds, whichever command computed it."""
    lessons = book_lessons()
    records = {lesson: read_record(folder, lesson) for lesson in lessons}
    done = {lesson: record for lesson, record in records.items() if record}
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
    time = f"{duration(record.seconds)} ({record.cpu_seconds:.1f} CPU seconds)"
    if record.resumed:
        time += ", after resuming"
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
