"""Carrying a study out: rechecking what its folder holds, then doing the rest."""

from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

from tdgui.errors import InputError, bad_setting, notices
from tdgui.files.writing import PathName
from tdgui.learning.registry import algorithm_for
from tdgui.settings import Source
from tdgui.studies.batches import plan_batches
from tdgui.studies.design import Study
from tdgui.studies.folder import DESIGN, result_in, set_aside
from tdgui.studies.rechecking import agreement, runs_to_repeat
from tdgui.studies.result import Result
from tdgui.studies.sources import design
from tdgui.studies.tidy import write_tables
from tdgui.studies.workers import Workers, cores_for, workers_for

Say = Callable[[str], object]


def study(
    source: Source | Study = None,
    /,
    *,
    workers: int | None = None,
    out: PathName | None = None,
    scheduler: str | None = None,
    trust: Sequence[Any] | PathName = (),
    **overrides: Any,
) -> Result:
    """Trains every configuration on `seeds` seeds. It takes the arguments of `train`, and `vary`.

    With `out`, results go to that folder, and an interrupted study resumes from it. `trust` names the users'
    algorithms that a study's file may run.
    """
    trust = trust if isinstance(trust, list | tuple) else [trust]
    plan = source if isinstance(source, Study) else design(source, overrides, lesson_first=False, trust=trust)
    result = result_in(out, plan)
    for _ in carry_out(result, workers, scheduler):
        pass
    if result.store.folder:
        write_tables(result, result.store.folder)
    return result


def carry_out(
    result: Result, workers: int | None = None, scheduler: str | None = None, say: Say = notices.warning
) -> Generator[None]:
    """Fills in a result, yielding ten times a second or more. Closing the generator cancels the rest."""
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= 4096):
        raise bad_setting("workers", workers, "it should be a whole number from 1 to 4,096.")
    in_python = any(configuration.start.world.in_python for configuration in result.configurations)
    in_python |= yield from _any_runs_as_python(result.study)
    with workers_for(in_python, workers, scheduler) as pool:
        if result.runs_done:
            yield from _recheck(result, pool, say)
        for finished in pool.work_through(plan_batches(result.study, result.finished, cores_for(scheduler))):
            for batch, arrays in finished:
                result.store.put(batch.part.key, arrays)
                result.add(batch.part)
            yield


def _any_runs_as_python(study: Study) -> Generator[None, None, bool]:
    """Compiles each user's code here, so that any which cannot be compiled is known, and is said to be, once."""
    tried = set()
    found = False
    for configuration in study.configurations:
        start = configuration.start
        if start.features and start.features.function and not start.features.listed:
            _ = start.features.callable_encoding
            found |= start.features.function.runs_as_python
            yield
        algorithm = algorithm_for(start.settings)
        texts = (value for value in start.settings.algorithm_options.values() if isinstance(value, str))
        if not algorithm.built_in and (key := (algorithm, *texts)) not in tried:
            tried.add(key)
            learners = start.with_own_env().learners([0])
            learners.compile()
            found |= bool(learners.program.why_in_python)
            yield
    return found


def _recheck(result: Result, pool: Workers, say: Say) -> Iterator[None]:
    """Stored runs are never mixed with runs that would have come out otherwise."""
    folder = result.store.folder
    assert folder
    measured_alike = True
    for finished in pool.work_through(runs_to_repeat(result)):
        for batch, arrays in finished:
            found = agreement(result, batch.part, arrays)
            measured_alike &= found.measured_alike
            if not found.trained_alike:
                configuration = result.configurations[batch.part.configuration]
                raise InputError(
                    f"{folder}: this folder holds a different study. Seed "
                    f"{configuration.settings.seed + batch.part.first} of {configuration.name!r} no longer gives its "
                    "stored result, so the task, the algorithm, a file that they read, or tdgui has changed, or the "
                    "task does not keep to its seed. Choose another folder. To see the stored results, open its "
                    f"{DESIGN} in the window, or call tdgui.load_study."
                )
        yield
    if measured_alike:
        say(f"The study resumed {result.runs_done:,} of {result.study.runs:,} runs from its folder.")
    else:
        earlier = set_aside(folder, result.study)
        result.take_in_store()
        say(f"The stored runs were measured in another way, so they are done again. They are kept in {earlier}.")
