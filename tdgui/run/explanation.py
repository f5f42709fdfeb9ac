"""A step in words and arithmetic. It only formats what the loop recorded."""

import math
from typing import NamedTuple

from tdgui.run.step import Step
from tdgui.settings import Settings
from tdgui.worlds.world import World

SHOWN_TERMS = 6
BOOTSTRAPS = {
    "sarsa": "Q(S′,A′)",
    "expected-sarsa": "Σ π(a|S′) Q(S′,a)",
    "q-learning": "max Q(S′,·)",
    "monte-carlo": "Σ π(a|S′) Q(S′,a)",
}


class Line(NamedTuple):
    """`name` = `symbols` = `numbers` = `result`"""

    name: str
    symbols: str
    numbers: str
    result: str


def number(value: float | None, digits: int = 4) -> str:
    if value is None or math.isinf(value) or math.isnan(value):
        return "–"
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")


def term(value: float | None) -> str:
    return f"({number(value)})" if value is not None and value < 0 else number(value)


def choice(step: Step, settings: Settings) -> str:
    """Why this action was taken."""
    chance, ties = f"{step.probabilities[step.action]:.1%}", int((step.values == step.values.max()).sum())
    if step.by_hand:
        return f"Chosen by hand. The policy gave it {chance}."
    if settings.policy is not None:
        return f"Followed the fixed policy, which gave it {chance}."
    offered = step.probabilities[step.values > -math.inf]
    if len(offered) > 1 and offered.min() == offered.max():
        why = "No preference yet" if ties == len(offered) else "Explored"
        return f"{why}: every action had the same chance, {chance}."
    if step.explored:
        return f"Explored: another action looked better. Its chance was {chance}."
    if ties > 1:
        return f"Exploited: one of {ties} actions tied for best. Its chance was {chance}."
    return f"Exploited: the best-looking action. Its chance was {chance}."


def arithmetic(step: Step, settings: Settings) -> list[Line]:
    """The target, the error and the update. Empty while a method waits."""
    if step.target is None:
        return []
    predicting, gamma = settings.policy is not None, number(settings.gamma)
    cell, worth = ("V(S)", "V(S′)") if predicting else ("Q(S,A)", BOOTSTRAPS.get(settings.algorithm, ""))
    bootstrap = term(step.bootstrap)
    if settings.algorithm == "double-q":
        mine, other = "₁₂"[step.table], "₂₁"[step.table]
        cell, worth = f"Q{mine}(S,A)", f"Q{other}(S′, argmax Q{mine}(S′,·))"
    elif settings.algorithm == "expected-sarsa" and not predicting and len(step.values) <= SHOWN_TERMS:
        pairs = zip(step.next_probabilities, step.next_values, strict=True)
        bootstrap = f"({' + '.join(f'{number(p, 3)}×{term(q)}' for p, q in pairs if p)})"

    if (count := len(step.rewards)) > 1:
        cell = f"V(S₋{_low(count - 1)})" if predicting else f"Q(S₋{_low(count - 1)},A₋{_low(count - 1)})"
        powers = [f"{gamma}{_high(i)}×{term(r)}" if i else number(r) for i, r in enumerate(step.rewards[:SHOWN_TERMS])]
        symbols, numbers = (f"the last {count} rewards, discounted", " + ".join(powers + ["…"] * (count > SHOWN_TERMS)))
        if not step.terminated:
            symbols, numbers = (
                f"{symbols} + γ{_high(count)} {worth}",
                f"{numbers} + {gamma}{_high(count)}×{bootstrap}",
            )
        if settings.algorithm == "q-learning" and not predicting:
            symbols = "R + γ (Σ π(a|S) Q(S,a) off the path + π(A|S) G along it)"
            numbers = f"{count} steps back up from rewards {', '.join(map(number, step.rewards[:SHOWN_TERMS]))}"
    elif step.terminated:
        symbols, numbers = "R", number(step.reward)
    else:
        symbols, numbers = f"R + γ {worth}", f"{number(step.reward)} + {gamma} × {bootstrap}"

    rule, change = f"{cell} + α δ", f"{number(step.before)} + {number(step.alpha)} × {term(step.td_error)}"
    if settings.lambda_:
        mine_too = (step.moves["state"] == step.state) & (predicting | (step.moves["action"] == step.action))
        traces = step.moves["trace"][mine_too]
        if len(traces) and not math.isnan(traces[0]):
            rule, change = f"{rule} e", f"{change} × {number(traces[0])}"
            if settings.trace == "dutch":
                rule, change = f"{rule} + α (Q − Q_old)(e − 1)", f"{change} + its correction"
    return [
        Line("target", symbols, numbers, number(step.target)),
        Line("δ", f"target − {cell}", f"{number(step.target)} − {term(step.before)}", number(step.td_error)),
        Line(cell, rule, change, number(step.after)),
    ]


def remarks(step: Step, settings: Settings) -> list[str]:
    """What is special about this step."""
    found, ended, moved = [], step.terminated or step.truncated, len(step.moves)
    if step.terminated:
        found.append("S′ is terminal, so the bootstrap is dropped: nothing follows it.")
    elif step.truncated:
        found.append("The time limit cut the episode off. The bootstrap is kept, because S′ is not terminal.")
    if step.target is None and settings.algorithm == "monte-carlo":
        found.append("No update yet: Monte Carlo waits for the episode's end.")
    elif step.target is None:
        found.append(f"No update yet: {step.t + 1} of the {settings.n_step} rewards are in.")
    elif ended and moved > 1 and len(step.rewards):
        found.append(f"The episode's end made {moved:,} pending updates. The first is shown.")
    if settings.planning_steps:
        found.append(f"Then {settings.planning_steps:,} planning updates replayed remembered transitions.")
    if settings.name == "Watkins's Q(λ)" and step.explored:
        found.append("The action was not greedy, so the earlier traces were cut.")
    return found


def as_text(step: Step, settings: Settings, world: World) -> str:
    names, states = world.action_names, world.buckets
    head = f"S = {states.name(step.state)}; A = {names[step.action]}; R = {number(step.reward)}; "
    head += f"S′ = {states.name(step.next_state)}"
    head += "" if step.next_action is None else f"; A′ = {names[step.next_action]}"
    lines = [" = ".join(dict.fromkeys(line)) for line in arithmetic(step, settings)]
    return "\n".join([head, *lines, *remarks(step, settings)])


def _high(power: int) -> str:
    return "" if power == 1 else str(power).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _low(index: int) -> str:
    return str(index).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
