"""The rules that a setting's own type and range cannot state, mostly because they involve other settings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tdgui.settings.schedules import Linear, Visits, extremes

if TYPE_CHECKING:
    from tdgui.settings.model import Settings

LARGEST_INITIAL_Q = 1e30


def faults_of(settings: "Settings") -> Iterator[tuple[str, str]]:
    """Each setting that breaks a rule, with the reason."""
    if settings.buckets is not None and min(settings.buckets, default=0) < 1:
        yield "buckets", "every dimension needs at least one bucket."
    if settings.episodes is not None and settings.steps is not None:
        yield "steps", "give the budget in episodes or in steps, not both."

    allowed_alpha = 2 if settings.tilings > 1 else 1  # a step is shared among the tilings
    least_alpha, most_alpha = extremes(settings.alpha)
    if not (least_alpha >= 0 and 0 < most_alpha <= allowed_alpha):
        yield "alpha", f"it should be above 0 and at most {allowed_alpha}."
    if settings.tilings > 1 and settings.features is not None:
        yield "tilings", "they cannot be combined with features. Use one of them."
    if settings.initial_weights is not None and settings.initial_q != 0:
        yield "initial_weights", "they cannot be combined with initial_q. Use one of them."

    least_epsilon, most_epsilon = extremes(settings.epsilon)
    if not 0 <= least_epsilon <= most_epsilon <= 1:
        yield "epsilon", "it should be from 0 to 1."
    least_temperature, _ = extremes(settings.temperature)
    if least_temperature <= 0:
        yield "temperature", "it should stay above 0."
    if isinstance(settings.initial_q, float) and abs(settings.initial_q) > LARGEST_INITIAL_Q:
        yield "initial_q", "it should be within ±1e30."
    if settings.steps is not None:
        for name, value in settings:
            if isinstance(value, Linear) and value.episodes is None:
                yield name, "with a budget in steps, a linear schedule needs its own `episodes`."

    if len(extensions := settings.extensions) > 1:
        yield extensions[1], f"it cannot be combined with {extensions[0]}. Use one of them."
    if settings.lambda_ and settings.trace == "dutch" and isinstance(settings.alpha, Visits):
        yield "trace", "it needs one alpha for all cells, which a visits schedule does not give."
