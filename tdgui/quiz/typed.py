"""A number as a person types it: rounded, with a decimal point or a decimal comma, or as a fraction."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from tdgui.errors import InputError, brief

AS_ASCII = str.maketrans("−–—", "---", " \u00a0\u2009\u202f'’_")  # dashes for a minus, and gaps between thousands
NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?"
FRACTION = re.compile(rf"(?P<above>{NUMBER})/(?P<below>{NUMBER})")


@dataclass(frozen=True)
class Reading:
    value: float
    rounding: float = 0.0  # half a unit of its last digit
    digits: int = 0  # significant ones


def readings(text: str) -> list[Reading]:
    """All that the text can mean. Most have one meaning, but 1,250 is 1.25 to some and 1250 to others."""
    plain = text.translate(AS_ASCII).lower().strip().lstrip("=≈~")
    spellings = []
    if not re.search(r"\.\d*,|,(?!\d{3}(\D|$))|(^|[^\d.,])0*,", plain):  # any commas can stand between thousands
        spellings.append(plain.replace(",", ""))
    if "," in plain and not re.search(r",\d*\.", plain):
        spellings.insert(0, plain.replace(".", "").replace(",", "."))
    found = [reading for spelling in spellings if (reading := _reading(spelling))]
    if not found:
        raise InputError(f"{brief(text)} is not a number. Type one such as −0.45, −0,45 or 1/3.")
    return found


def _reading(text: str) -> Reading | None:
    if fraction := FRACTION.fullmatch(text):
        below = float(fraction["below"])
        return Reading(float(fraction["above"]) / below) if below else None
    if not (re.fullmatch(NUMBER, text) and math.isfinite(float(text))):
        return None
    _, digits, exponent = Decimal(text).as_tuple()
    return Reading(float(text), 10.0 ** int(exponent) / 2, len(digits) if any(digits) else 0)
