"""The part of a study that runs away from the window's thread."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

from tdgui.studies.design import Figure, Study
from tdgui.studies.folder import copy_batches, result_in
from tdgui.studies.result import Result
from tdgui.studies.runner import carry_out
from tdgui.studies.tidy import write_tables


@dataclass
class Job:
    """A study under way. Its thread writes these; the tab's timer reads them."""

    study: Study
    folder: Path | None
    exports: bool  # whether figures and tables go to the folder too
    cancel: Event = field(default_factory=Event)
    began: float = field(default_factory=time.monotonic)
    result: Result | None = None
    resumed: int = 0  # runs that the folder held
    notice: str = ""
    seconds: float | None = None  # that training took, once it is over
    over: bool = False

    def run(self, workers: Any) -> None:
        try:
            result = result_in(self.folder, self.study)
            self.resumed = result.runs_done
            self.result = result
            with closing(carry_out(result, workers, say=self._note)) as work:
                for _ in work:
                    if self.cancel.is_set():
                        return
            self.seconds = time.monotonic() - self.began
            if self.folder and self.exports:
                _export(result.snapshot(), self.folder)
        finally:
            self.over = True

    def progress(self, over: bool, done: int) -> str:
        total = self.study.runs
        if self.seconds is not None and self.result:
            return f"{self.result.steps:,} steps in {self.seconds:.1f} s." + ("" if over else " Writing files…")
        if over:
            return f"Stopped after {done:,} of {total:,} runs."
        if done <= self.resumed:
            return f"{done:,} of {total:,} runs"
        left = (time.monotonic() - self.began) * (total - done) / (done - self.resumed)
        return f"{done:,} of {total:,} runs, about {_duration(left)} left"

    def _note(self, text: str) -> None:
        self.notice = text


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    minutes = seconds / 60
    return f"{minutes:.0f} min" if minutes < 100 else f"{minutes / 60:.1f} h"


def write_all(result: Result, folder: Path, also: Sequence[Figure] = ()) -> None:
    copy_batches(result, folder)
    _export(result, folder, also)


def _export(result: Result, folder: Path, also: Sequence[Figure] = ()) -> None:
    from tdgui.charts.figures import export_figures

    write_tables(result, folder)
    export_figures(result, folder, also)
