"""`tdgui worksheet`: a run's updates as exercises, and their answers."""

from argparse import Namespace
from typing import Any

import tdgui
from tdgui.errors import bad_setting
from tdgui.settings.functions import FUNCTION_SETTINGS


def worksheet(options: Namespace, overrides: dict[str, Any]) -> int:
    """A saved run is taken as it stands. Any other is trained first, unless --from-step says where to begin."""
    from tdgui.quiz.worksheet import check_request

    check_request(options.out, options.questions)
    if str(options.source).lower().endswith(".tdrun"):
        run = _saved(options.source, overrides)
    else:
        run = tdgui.Run(options.source, **overrides)
        if options.from_step is None:
            run.train()
    questions, answers = tdgui.worksheet(run, options.out, options.questions, options.from_step)
    print(f"Wrote {questions} and {answers}. Print them from a browser.")
    return 0


def _saved(path: str, overrides: dict[str, Any]) -> "tdgui.Run":
    for key, value in overrides.items():
        if key not in ("env", "algorithm", *FUNCTION_SETTINGS):
            raise bad_setting(key, value, "a saved run has its own settings. Leave it out.")
    return tdgui.load(path, **overrides)
