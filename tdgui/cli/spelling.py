"""ASCII for the symbols in our messages, on a console that cannot show them."""

import codecs
import unicodedata

ERRORS = "tdgui.spell"  # for the `errors` of a text stream
SYMBOLS = {"−": "-", "–": "-", "→": "->", "←": "<-", "′": "'", "±": "+/-", "×": "x", "·": "*", "…": "...", "Σ": "sum"}


def _spelled(character: str) -> str:
    if character in SYMBOLS:
        return SYMBOLS[character]
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        return name.split()[-1].lower().replace("lamda", "lambda")
    return character.encode("ascii", "backslashreplace").decode()


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_spelled, error.object[error.start : error.end])), error.end


codecs.register_error(ERRORS, _spell)
