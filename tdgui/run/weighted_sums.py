"""A value as the sum of its weights, with as many digits as it takes for the sum to hold as printed."""

import numpy as np

from tdgui.learning.explaining.step import Terms
from tdgui.run.backups import Part, Sum, Term, printed_sum, remainder, times
from tdgui.run.formulas import PRODUCT, printed

SHOWN_WEIGHTS = 8


def weighted_sum(name: str, terms: Terms, action: int) -> Sum:
    """Σ w x. Of many features, those that add most have a term each."""
    weights = terms.weights[:, action]
    shares = weights * terms.values
    ranked = np.argsort(-np.abs(shares), kind="stable")
    count = len(ranked) if len(ranked) <= SHOWN_WEIGHTS + 1 else SHOWN_WEIGHTS
    shown = sorted(ranked[:count].tolist())
    rest = ranked[count:]

    def parts(digits: int) -> list[Part]:
        found = []
        for k in shown:
            text = printed(float(weights[k]), digits)
            about = f"w[{terms.indices[k]}]"
            if terms.values[k] != 1:
                text = times(text, printed(float(terms.values[k]), digits))
                about += f" × x[{terms.indices[k]}]"
            found.append((Term(text.as_operand(PRODUCT), about), text.value))
        if len(rest):
            found.append(remainder(float(shares[rest].sum()), f"{len(rest):,} more weights", digits))
        return found or [(Term("0", "no feature is active"), 0.0)]

    return printed_sum(name, parts, shares)
