"""A number as a person types it: rounded, with a decimal point or a decimal comma, or as a fraction."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from tdgui.errors import InputError, brief

AS_ASCII = str.maketrans("−–—", "---", " \u00a0\u2009\u202f'’_")  # dashes for a minus, and gaps between thousands
NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?"
FRACTION = re.compile(rf"(?P<above>{NUMBER})/(?P<below>{NUMBER})")
# A comma does not stand between thousands if it follows the point, lacks three digits after it, or has only 0 before.
NOT_THOUSANDS = re.compile(r"\.\d*,|,(?!\d{3}(\D|$))|(^|[^\d.,])0*,")
COMMA_BEFORE_POINT = re.compile(r",\d*\.")  # such a comma is not a decimal comma


@dataclass(frozen=True)
class Reading:
    value: float
    rounding: float = 0.0  # half a unit of its last digit
    digits: int = 0  # significant ones


def readings(text: str) -> list[Reading]:
    """All that the text can mean. Most have one meaning, but 1,250 is 1.25 to some and 1250 to others."""
    plain = text.translate(AS_ASCII).lower().strip().lstrip("=≈~")
    spellings = []
    if "," in plain and not COMMA_BEFORE_POINT.search(plain):
        spellings.append(plain.replace(".", "").replace(",", "."))
    if not NOT_THOUSANDS.search(plain):
        spellings.append(plain.replace(",", ""))
    found = [reading for reading in map(_reading, spellings) if reading]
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
