"""What all of a user's code has in common when it is stored with a run or a study.

Its text is stored, and reading that runs nothing. It runs only if the user names it again, which is their consent.
The stored copy is then what runs, so editing the file cannot change a run's past.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tdgui.errors import InputError, NeedsConsent, bad_setting, notices
from tdgui.functions.code import Code, without_comments
from tdgui.settings.algorithms import python_file
from tdgui.settings.sources import short_name
from tdgui.settings.text_files import read_text

CHANGED = "%s has changed since this run was trained. The run uses its own copy."


def text_of(code: Code) -> dict[str, Any]:
    return {"source": code.source, "siblings": code.siblings}


def code_in(stored: Mapping[str, Any], name: str, complete: bool = True) -> Code:
    siblings = {str(module): str(text) for module, text in stored["siblings"].items()}
    return Code(str(name), str(stored["source"]), siblings, complete=bool(complete))


def meaning_of(stored: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """The same for two stored texts that differ only in comments and layout."""
    siblings = {module: without_comments(text) for module, text in stored["siblings"].items()}
    return without_comments(stored["source"]), siblings


def needs_consent(setting: str, name: str, code: Code) -> NeedsConsent:
    """The error that asks for consent, with the text for the window to show."""
    error = NeedsConsent.of(setting, name)
    error.stored = code.listing
    return error


def is_named_by(given: str, name: str) -> bool:
    """Whether the user has named this code. Its folder does not count, since files are moved."""
    return short_name(given) == short_name(name)


def check_named(setting: str, given: str, name: str) -> None:
    if not is_named_by(given, name):
        raise bad_setting(setting, given, f"this run was trained with {name}. Name that.")


def notice_edited_file(given: str, code: Code) -> None:
    """Warns if `given` names a file that is no longer this code. The file may also be gone."""
    if found := python_file(given):
        with suppress(InputError):
            if read_text(found[0]) != code.source:
                notices.warning(CHANGED, found[0])


def can_stand_in(setting: str, given: str, supplied: Code, stored: Code) -> bool:
    """Whether the function that the user supplies has the stored text, and so can run in place of the stored copy.

    That matters because it brings any objects that text cannot hold. If it differs, the stored copy has to run alone.
    """
    if supplied.source == stored.source:
        return True
    if not stored.complete:
        raise bad_setting(setting, given, "this is not the function that the run was trained with.")
    notices.warning(CHANGED, stored.name)
    return False
