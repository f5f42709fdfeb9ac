"""Keeping a colour's meaning from the Run tab to the Study tab."""

from typing import Any

from tdgui.gui.training.session import Session
from tdgui.settings import Settings
from tdgui.studies.design import Configuration

INCIDENTAL = ("seed", "eval_every", "eval_episodes")  # runs that differ only in these are of one configuration


def live_colours(session: Session, configurations: list[Configuration]) -> dict[Configuration, int]:
    """For each configuration that has a run on stage, that run's colour."""
    colours: dict[Configuration, int] = {}
    unmatched = {number: _essentials(session.frames[number].settings) for number in session.latest.on_stage}
    for configuration in configurations:
        if not unmatched:
            break
        essentials = _essentials(configuration.settings)
        for number in [number for number, live in unmatched.items() if live == essentials]:
            colours.setdefault(configuration, session.colours[number])
            del unmatched[number]
    return colours


def _essentials(settings: Settings) -> dict[str, Any]:
    return {key: value for key, value in settings.in_force().items() if key not in INCIDENTAL}
