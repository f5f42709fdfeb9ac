"""`tdgui check`: one file, or a class's folder."""

import json
import os
import sys
from argparse import Namespace
from contextlib import closing
from typing import Any

import tdgui
from tdgui.cli.terminal import progress_bar
from tdgui.errors import InputError


def check(options: Namespace, overrides: dict[str, Any]) -> int:
    if os.path.isdir(options.file):  # noqa: PTH112  (Path takes "" for the working folder)
        return _check_class(options, overrides)
    if options.out is not None or options.time_limit is not None:
        raise InputError(f"{options.file} is not a folder. --out and --time-limit are for a class's folder.")
    report = tdgui.check(options.file, options.source, **overrides)
    print(json.dumps(report.data()) if options.json else report, file=options.stdout)
    return 0


def _check_class(options: Namespace, overrides: dict[str, Any]) -> int:
    from tdgui.checker.classroom.grades import NO_SANDBOX
    from tdgui.checker.classroom.grading import Grading

    grading = Grading(options.file, options.source, overrides, options.time_limit, options.out)
    report = grading.report
    if grading.runs_code:
        print(f"Running the students' Python files. {NO_SANDBOX}", file=sys.stderr)
    with progress_bar("Checking", len(report.grades), "submissions") as show, closing(grading.carry_out()) as work:
        for _ in work:
            show(grading.done)
    print(json.dumps(report.data()) if options.json else report, file=options.stdout)
    if options.out and not options.json:
        print(f"The grades are in {options.out}", file=options.stdout)
    return 0
