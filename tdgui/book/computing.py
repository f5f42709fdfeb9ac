"""Computing one of the book's results, and writing its files."""

import shutil
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tdgui.book import records
from tdgui.book.index import INDEX, write_index
from tdgui.book.records import RECORDS, Record
from tdgui.book.settings_shown import settings_shown
from tdgui.charts.figures import export_picture
from tdgui.charts.panels.sheet import sheet_of
from tdgui.charts.study_notes import counted
from tdgui.errors import InputError, within
from tdgui.files.writing import check_writable
from tdgui.settings.book import BookLesson
from tdgui.studies.design import Study
from tdgui.studies.folder import result_in
from tdgui.studies.runner import carry_out
from tdgui.studies.sources import design

STUDIES = "studies"
Progress = Callable[[float], object]  # is given the share of a result's runs that are done, and can raise to stop


@dataclass(frozen=True)
class Book:
    folder: Path
    most_seeds: int | None = None  # for each configuration
    workers: int | None = None
    keeps_studies: bool = False  # or else a study's runs are deleted once its figure is written

    def prepare(self) -> None:
        """Makes the folder the book's, unless it holds another page."""
        with within(self.folder):
            if (self.folder / INDEX).exists() and not (self.folder / RECORDS).is_dir():
                raise InputError(f"this folder has an {INDEX} that tdgui did not write. Choose another folder.")
            (self.folder / RECORDS).mkdir(parents=True, exist_ok=True)
        check_writable(self.folder / INDEX)
        write_index(self.folder)

    def has(self, lesson: BookLesson) -> bool:
        record = records.read_record(self.folder, lesson)
        return record is not None and record.source == records.source_of(lesson, self.most_seeds)

    def compute(self, lesson: BookLesson, progress: Progress) -> Record:
        began = time.monotonic()
        cpu_began = time.process_time()
        whole = design(lesson.path)
        study = with_fewer_seeds(whole, self.most_seeds) if self.most_seeds else whole
        needs_runs = any(panel.is_of_the_study for panel in study.options.panels)
        result = result_in(self._folder_for(lesson, study) if needs_runs else None, study)
        resumed = result.runs_done > 0
        if needs_runs:
            with closing(carry_out(result, self.workers, say=lambda _: None)) as work:
                for _ in work:
                    progress(result.runs_done / study.runs)
        sheet = sheet_of(result, lambda: progress(result.runs_done / study.runs))

        records.forget(self.folder, lesson)  # if the export is stopped, no old record may pass for the new files
        export_picture(sheet, *records.figure_files(self.folder, lesson))
        caption = " ".join(study.options.text.split())
        if study.runs < whole.runs:
            caption += f" Cut for this draft to at most {counted(self.most_seeds or 0, 'run')} of each setting."
        record = Record(
            records.source_of(lesson, self.most_seeds),
            study.options.title,
            caption,
            settings_shown(lesson, study),
            time.monotonic() - began,
            time.process_time() - cpu_began,
            resumed,
        )
        records.write_record(self.folder, lesson, record)
        write_index(self.folder)
        if result.store.folder and not self.keeps_studies:
            shutil.rmtree(result.store.folder, ignore_errors=True)
            with suppress(OSError):  # it may hold other studies
                result.store.folder.parent.rmdir()
        return record

    def _folder_for(self, lesson: BookLesson, study: Study) -> Path:
        """Where the study's runs are kept. Its name depends on the runs, so a draft does not share the full study's."""
        runs = [(each.seeds, each.settings.given()) for each in study.configurations]
        return self.folder / STUDIES / f"{lesson.name}-{records.digest(runs, study.options.evaluate)}"


def with_fewer_seeds(study: Study, most: int) -> Study:
    options = study.options
    parts = [part | {"seeds": min(part["seeds"], most)} if "seeds" in part else part for part in options.configurations]
    fewer = options.model_copy(update={"seeds": min(options.seeds, most), "configurations": parts})
    return replace(study, options=fewer)
