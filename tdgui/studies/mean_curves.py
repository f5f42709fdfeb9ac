"""A configuration's curve over all of its seeds, with a band."""

from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from tdgui.studies.bands import FROM_MOMENTS, band_of, band_of_moments
from tdgui.studies.curves import Curve, bin_ends, bin_middles
from tdgui.studies.statistics import CURVE_POINTS, Moments, bin_width

if TYPE_CHECKING:
    from tdgui.studies.result import Result


def mean_curve(
    result: "Result", configuration: int, name: str, by: str, band: str, width: int, log: bool, baseline: int | None
) -> Curve | None:
    """Stored summaries cover every seed, and kept curves may be only a sample. So summaries come first."""
    summaries_would_do = by == "episode" and band in FROM_MOMENTS and baseline is None
    if summaries_would_do and (curve := _from_summaries(result, configuration, name, band)):
        return curve
    curves = result.seed_curves(configuration, name, by, width, log, baseline)
    return Curve(curves.x, *band_of(curves.values, band), curves.averaged, curves.along) if curves else None


def _from_summaries(result: "Result", configuration: int, name: str, band: str) -> Curve | None:
    batches = [batch for batch in result.finished[configuration] if name in batch.summarised]
    length = result.curve_length(configuration, name) if batches else 0
    if not length:
        return None
    stored_as = f"summary/{name}"
    summaries = (result.store.get(batch.key, stored_as)[stored_as] for batch in batches)
    moments = reduce(add, (Moments(*summary) for summary in summaries))
    width = bin_width(length, CURVE_POINTS)
    x = bin_middles(length, width) * result.spacing(configuration, name)
    averaged = np.diff(bin_ends(length, width), prepend=0)
    return Curve(x, *band_of_moments(moments, band), averaged)
