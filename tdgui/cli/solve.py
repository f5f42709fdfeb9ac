"""`tdgui solve`: a task's exact values, and the sweeps that reach them."""

import json
import math
from argparse import Namespace
from typing import TYPE_CHECKING, Any

import tdgui
from tdgui.errors import InputError
from tdgui.files.writing import check_writable, format_of, write_csv

if TYPE_CHECKING:
    from tdgui.exact.fits import Fit
    from tdgui.exact.history import Planned

SHOWN_STATES = 30
SHOWN_ACTIONS = 6
FITS = {"best_fit": "best fit", "td_fixed_point": "TD fixed point"}


def solve(options: Namespace, overrides: dict[str, Any]) -> int:
    for path in filter(None, [options.out, options.history]):
        format_of(path, [".csv"])
        check_writable(path)
    named = {"method": options.method} if options.method else {}
    answer = tdgui.solve(options.source, in_place=options.in_place, tolerance=options.tolerance, **named, **overrides)
    show_sweeps = bool(options.method or options.history or options.in_place or options.tolerance)
    if options.out:
        _write_values(options.out, answer)
    if options.history:
        _write_history(options.history, answer)
    print(_as_json(answer, show_sweeps) if options.json else _as_text(answer, show_sweeps), file=options.stdout)
    return 0


def _write_values(path: str, answer: "Planned") -> None:
    """Q as a run exports it, so that it can be a `policy` or an `initial_q`. A policy's values are its V."""
    from tdgui.files.exports import write_table_csv

    columns = ["V"] if answer.predicted else answer.world.action_names
    table = answer.v[:, None] if answer.predicted else answer.q
    write_table_csv(path, answer.world, columns, table)


def _write_history(path: str, answer: "Planned") -> None:
    from tdgui.files.exports import state_labels

    rows = ([count, *_plain(values.tolist())] for count, values in enumerate(answer.history, 1))
    write_csv(path, [answer.unit, *state_labels(answer.world)], rows)


def _plain(numbers: Any) -> Any:
    """Nested lists with None for NaN and infinity, which JSON lacks."""
    if isinstance(numbers, list):
        return [_plain(each) for each in numbers]
    return numbers if math.isfinite(numbers) else None


def _fits(answer: "Planned") -> "dict[str, Fit]":
    """The best fit and the TD fixed point. Without features there are none."""
    return {key: getattr(answer, key) for key in FITS if getattr(answer, key)}


def _as_json(answer: "Planned", show_sweeps: bool) -> str:
    facts = {
        "v": _plain(answer.v.tolist()),
        "q": _plain(answer.world.offered(answer.q).tolist()),
        "best_return": answer.best_return,
    }
    if answer.goes_on:
        facts["gain"] = answer.gain
    if fits := _fits(answer):
        facts["visits"] = answer.visits.tolist()
        for key, fit in fits.items():
            facts[key] = {
                name: _plain(part if isinstance(part, float) else part.tolist()) for name, part in vars(fit).items()
            }
    if show_sweeps:
        if not hasattr(answer.history, "tolist"):
            raise InputError("This history is too large for JSON. Leave out --json, and write it with --history.")
        history = _plain(answer.history.tolist())
        facts |= {"method": answer.method, "sweeps": answer.sweeps, "history": history, "notes": answer.notes}
    return json.dumps(facts)


def _as_text(answer: "Planned", show_sweeps: bool) -> str:
    lines = [f"{answer.world.name} at γ = {answer.gamma:g}. Best possible return: {answer.best_return:.6g}"]
    if answer.goes_on:
        whose = "The policy's" if answer.predicted else "Best"
        lines.append(f"{whose} gain: {answer.gain:.6g} a step")
    if show_sweeps:
        has_policies = answer.unit == "policy" and len(answer.history) > 1
        policies = f", over {len(answer.history):,} policies" if has_policies else ""
        lines += [f"{answer.method}: settled at sweep {answer.sweeps:,}{policies}", *answer.notes]
    fits = _fits(answer)
    if answer.features:
        lines.append(f"On {answer.features.name}, the RMS error weighted by visits, and with all states alike:")
        lines += [f"  {FITS[key]}: {fit.error:.4g}, {fit.rms_error:.4g}" for key, fit in fits.items()]
    return "\n".join([*lines, *_table_lines(answer, fits)])


def _table_lines(answer: "Planned", fits: "dict[str, Fit]") -> list[str]:
    """The first reachable states, with their values and best actions, in aligned columns."""
    from tdgui.run.formulas import number
    from tdgui.worlds.outcomes import state_name

    world = answer.world
    states = answer.reachable.nonzero()[0]
    columns = {"V" if answer.predicted else "V*": answer.v} | {FITS[key]: fit.v for key, fit in fits.items()}
    rows = [["state", *columns, "" if answer.predicted else "best actions"]]
    for state in states[:SHOWN_STATES].tolist():
        best = [] if answer.predicted else [world.action_names[a] for a in answer.optimal[state].nonzero()[0]]
        shown = [*best[:SHOWN_ACTIONS], "…"] if len(best) > SHOWN_ACTIONS else best
        rows.append([state_name(world, state), *(number(v[state], 6) for v in columns.values()), ", ".join(shown)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *values, actions in rows:
        cells = [name.ljust(widths[0]), *map(str.rjust, values, widths[1:]), actions]
        lines.append("  ".join(cells).rstrip())
    if len(states) > SHOWN_STATES:
        lines.append(f"… and {len(states) - SHOWN_STATES:,} more. --out FILE.csv writes every state.")
    return lines
