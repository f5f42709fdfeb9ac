"""Numbers as people and spreadsheets write them."""

import re

# A number such as 1,234,567.8 or 1 234,5. Group 1 is the mark between the thousands.
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.' \u00a0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


def parse_number(cell: str, decimal: str) -> float | None:
    """None unless it is a number with this decimal mark. Its thousands may be grouped."""
    if decimal == ".":
        try:
            return float(cell)
        except ValueError:
            pass
    cell = cell.replace("−", "-").lstrip("'")
    if (grouped := GROUPED.fullmatch(cell)) and grouped[1] != decimal:
        cell = cell.replace(grouped[1], "")
    try:
        return None if decimal == "," and "." in cell else float(cell.replace(decimal, "."))
    except ValueError:
        return None


def parse_quantity(cell: str, decimal: str) -> float | None:
    """A number, a percentage, or a fraction such as 1/3."""
    if (value := parse_number(cell, decimal)) is not None:
        return value
    cell = re.sub(r"^\((.*)\)$", r"-\1", cell)  # accountants' negatives
    cell = re.sub(r"^([-+−]?)\s+", r"\1", cell.lstrip("=").replace("–", "-"))
    above, stroke, below = re.sub(r"\s*%$", "/100", cell).partition("/")
    numerator = parse_number(above.strip(), decimal)
    denominator = parse_number(below.strip(), decimal) if stroke else 1.0
    return None if numerator is None or not denominator else numerator / denominator
