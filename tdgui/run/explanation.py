"""A step in words and arithmetic. The arithmetic is the algorithm's own lines, whoever wrote them."""

import ast
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdgui.functions.recording import Executed
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.updates import Whole, number_of, written
from tdgui.learning.registry import algorithm_for
from tdgui.learning.structures.checks import TOO_LARGE
from tdgui.run.formulas import ALL_DIGITS, SHOWN_TERMS, USUAL_DIGITS, Formula, digits_apart, number, vector_of
from tdgui.run.indices import Indices
from tdgui.settings import Settings
from tdgui.worlds.known import TASKS
from tdgui.worlds.task import Transition
from tdgui.worlds.world import World

__all__ = [
    "Line",
    "arithmetic",
    "as_text",
    "choice",
    "detour",
    "line_text",
    "number",
    "observation_name",
    "remarks",
    "state_names",
    "task_title",
]

# Where many lines lead to the first update, only the first and the last few are shown.
FIRST_LINES = 3
LAST_LINES = 5
LINES_AFTER = 6  # shown after the first update
GAP = "…"
ROUNDING = 1e-13  # of a value: an error this small is in its last digits


class Line(NamedTuple):
    """`name` = `symbols` = `numbers` = `result`. Any part but the name may be empty."""

    name: str
    symbols: str = ""
    numbers: str = ""
    result: str = ""
    kind: str = "variable"  # or "update" (the step's first), "write", "test" or "action"


def choice(step: Step, settings: Settings) -> str:
    """Why this action was taken."""
    if step.exploring_start and not step.by_hand:
        return "An exploring start: the state and this action were drawn at random."
    if math.isnan(step.probabilities[step.action]):
        return "Chosen by hand." if step.by_hand else "Picked by the algorithm's own choose function."
    chance = f"{step.probabilities[step.action]:.1%}"
    ties = int((step.values == step.values.max()).sum())
    if step.target_probabilities is not None:
        how = "Chosen by hand. The behaviour" if step.by_hand else "Followed the behaviour, which"
        return f"{how} gave it {chance}. The target policy gives it {step.target_probabilities[step.action]:.1%}."
    if step.by_hand:
        return f"Chosen by hand. The policy gave it {chance}."
    if settings.policy is not None:
        return f"Followed the fixed policy, which gave it {chance}."
    if algorithm_for(settings).declared.chooses:
        return f"Drawn from the algorithm's own policy, which gave it {chance}."
    offered = step.probabilities[step.values > -math.inf]
    if len(offered) == 1:
        return "It is the only action here."
    if len(offered) and offered.min() == offered.max():
        why = "No preference yet" if ties == len(offered) else "Explored"
        return f"{why}: every action had the same chance, {chance}."
    if step.explored:
        return f"Explored: another action looked better. Its chance was {chance}."
    if ties > 1:
        return f"Exploited: one of {ties} actions tied for best. Its chance was {chance}."
    return f"Exploited: the best-looking action. Its chance was {chance}."


def arithmetic(step: Step, world: World | None = None) -> list[Line]:
    """The lines that led to the step's first update, and a few after it. Empty while a method waits.

    Given the `world`, states and actions are shown by their names.
    """
    if step.before is None:
        return []
    statements = [statement for statement in step.statements if _has_numbers(statement)]
    if step.update not in statements:  # the lines that made it could not be followed
        return [Line(f"{step.table}", result=number(step.after), kind="update")]
    place = statements.index(step.update)
    shown = [*_lines_before(statements, place), step.update, *_lines_after(statements, place)]
    table_writes = [statement for statement in statements if _writes_q_or_v(statement)]
    if table_writes and not set(table_writes) & set(shown):  # always show what happened to the table that acts
        shown.append(table_writes[0])
    indices = Indices(step, world) if world else None
    return [Line(GAP) if statement is None else _line(statement, step, indices) for statement in shown]


def _lines_before(statements: list[Executed], place: int) -> list[Executed | None]:
    """The statements to show before the one at `place`. None stands for those that are left out."""
    before: list[Executed | None] = [*statements[:place]]
    if len(before) > FIRST_LINES + LAST_LINES + 1:
        before[FIRST_LINES:-LAST_LINES] = [None]
    return before


def _lines_after(statements: list[Executed], place: int) -> list[Executed | None]:
    """The statements to show after the one at `place`. None ends them where there are too many, or a loop repeats."""
    seen = {statement.node for statement in statements[: place + 1]}
    after: list[Executed | None] = []
    for statement in statements[place + 1 :]:
        if len(after) == LINES_AFTER or statement.node in seen:
            return [*after, None]
        after.append(statement)
        seen.add(statement.node)
    return after


def _writes_q_or_v(statement: Executed) -> bool:
    write = written(statement)
    if write is None:
        return False
    _, table, _ = write
    return table.name in ("Q", "V")


def _has_numbers(statement: Executed) -> bool:
    """Whether a statement has numbers to show. A test of flags alone has none: the lines that follow it say enough."""
    node = statement.node
    if isinstance(node, ast.If):
        return any(isinstance(part, ast.Compare) for part in ast.walk(node.test))
    if isinstance(node, ast.Expr):
        return any(isinstance(result, Whole) for result in statement.results.values())
    numeric = [x for x in statement.results.values() if isinstance(x, int | float) or vector_of(x) is not None]
    return bool(numeric or written(statement))


def _line(statement: Executed, step: Step, indices: Indices | None) -> Line:
    node: Any = statement.node
    formula = Formula(_tidied(statement.values, step))
    index_name = indices.name if indices else lambda *_: ""
    results = {target: x for target, x in _tidied(statement.results, step).items() if ast.unparse(target) != "_"}
    target, result = next(iter((results or statement.results).items()))
    if isinstance(node, ast.If):
        numbers = _numbers(formula, node.test, bool(result), USUAL_DIGITS) if isinstance(node.test, ast.Compare) else ""
        return Line("if", formula.symbols(node.test).text, numbers, "yes" if result else "no", "test")
    if isinstance(node, ast.Expr):
        cell = formula.symbols(target).text
        return Line(formula.symbols(node.value).text, cell, result=number(number_of(result)), kind="action")
    if len(statement.results) > 1:
        names = ", ".join(formula.symbols(each).text for each in results)
        values = ", ".join(index_name(each, value) or _shown(value) for each, value in results.items())
        return Line(names, formula.symbols(node.value).text, result=values)

    expression = ast.BinOp(target, node.op, node.value) if isinstance(node, ast.AugAssign) else node.value
    result = number_of(result)
    writes = written(statement) is not None
    digits = digits_apart(formula.value(target), result) if writes else USUAL_DIGITS
    name = "it returns" if isinstance(node, ast.Return) else formula.symbols(target).text
    numbers = _numbers(formula, expression, result, digits) if isinstance(result, int | float) else ""
    if not numbers and statement in step.gains:
        expression, formula = _along_features(statement, target, step.gains[statement])
        numbers = _numbers(formula, expression, result, digits)
    if statement is step.update:
        kind = "update"
    elif writes:
        kind = "write"
    else:
        kind = "variable"
    symbols = formula.symbols(expression).text
    index = "" if numbers else index_name(target, result)
    return Line(name, "" if symbols == name else symbols, numbers, index or _shown(result, digits), kind)


def _tidied(values: dict[Any, Any], step: Step) -> dict[Any, Any]:
    """An error that is only rounding is shown as 0, and not as the difference of two numbers of 16 digits."""
    if not (step.td_error and step.before and abs(step.td_error) < ROUNDING * abs(step.before)):
        return values
    return {node: 0.0 if isinstance(x, float) and x == step.td_error else x for node, x in values.items()}


def _along_features(statement: Executed, cell: Any, gain: float) -> tuple[ast.expr, Formula]:
    """What a write does to its own cell: the change is made to the weights, along x, and so comes back times x·x."""
    node: Any = statement.node
    if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub):
        sign = node.op
        change = node.value
    else:
        new_value = ast.BinOp(cell, node.op, node.value) if isinstance(node, ast.AugAssign) else node.value
        sign = ast.Add()
        change = ast.BinOp(new_value, ast.Sub(), cell)
    squared_length = ast.Name("‖x‖²")
    expression = ast.BinOp(cell, sign, ast.BinOp(change, ast.Mult(), squared_length))
    return expression, Formula(statement.values | {squared_length: gain})


def _numbers(formula: Formula, expression: ast.expr, result: float, result_digits: int) -> str:
    """An expression with as many digits as it takes to come to its result as printed."""
    for digits in range(result_digits, ALL_DIGITS + 1):
        found = formula.numbers(expression, digits)
        if found and number(found.value, result_digits) == number(result, result_digits):
            return "" if found.text == _shown(found.value, digits) else found.text
    return ""


def _shown(value: Any, digits: int = USUAL_DIGITS) -> str:
    vector = vector_of(value)
    if vector is not None:
        items = ["–" if item < -TOO_LARGE else number(item, 3) for item in vector[:SHOWN_TERMS].tolist()]
        if len(vector) > SHOWN_TERMS:
            items.append(GAP)
        return f"({', '.join(items)})"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value, digits) if isinstance(value, int | float) else getattr(value, "name", GAP)


def detour(step: Step, world: World) -> str:
    """Why the step went another way than its action meant, as when the ice slips. Empty if it did not."""
    transition = Transition(step.state, step.action, step.reward, step.next_state)
    return world.task.detour(world, transition) if world.task.detour else ""


def remarks(step: Step, settings: Settings, world: World) -> list[str]:
    """What is special about this step."""
    algorithm = algorithm_for(settings)
    found = []
    used = {node.id for statement in step.statements for node in statement.values if isinstance(node, ast.Name)}
    bootstraps = "next_state" in used
    if step.terminated:
        found.append("S′ is terminal" + ("." if bootstraps else ", so the bootstrap is dropped: nothing follows it."))
    elif step.truncated:
        kept = " The bootstrap is kept, because S′ is not terminal." if bootstraps else " S′ is not terminal."
        found.append(f"The time limit cut the episode off.{kept}")
    if step.cell and (earlier := _earlier_state(step, world)):
        action = [world.action_names[each] for each in step.cell[1:]]
        found.append(f"The update shown is for {'; '.join([earlier, *action])}.")
    moved = len(step.moves)
    if step.before is None and algorithm.asks("n_step"):
        found.append(f"No update yet: {step.t + 1} of the {settings.n_step} rewards are in.")
    elif step.before is None and algorithm.asks("episode"):
        found.append(f"No update yet: {algorithm.name} waits for more of the episode.")
    elif step.before is None:
        found.append("This step wrote nothing to the table.")
    elif step.terms is not None:
        changed = step.moves[step.moves["before"] != step.moves["after"]]
        if weights := len(np.unique(changed[["state", "action"]])):
            found.append(f"Weights moved: {weights:,}. Every state that shares one has moved too.")
    elif moved > 1 and not np.isnan(step.moves["trace"]).all():
        found.append("Every value with a trace moved in the same way, in proportion to its trace.")
    elif moved > 1 and algorithm.asks("planning_steps"):
        found.append(f"Then it planned with remembered transitions, for {moved:,} updates in all.")
    elif moved > 1 and len(np.unique(step.moves[["state", "action"]])) > 1:
        found.append(f"This step made {moved:,} updates in all.")
    return found


def line_text(line: Line) -> str:
    if line.kind == "test":
        return f"if {line.symbols}: " + ", ".join(filter(None, [line.numbers, line.result]))
    if line.kind == "action":
        return f"{line.name}: {line.symbols} = {line.result}"
    parts = filter(None, [line.name, line.symbols, line.numbers, line.result])
    return " = ".join(dict.fromkeys(parts))  # a part that repeats an earlier one is left out


def task_title(name: str) -> str:
    """A task that is not listed goes by its id, or by its file's name."""
    return TASKS[name].title if name in TASKS else Path(name).name


def observation_name(world: World, observation: Any) -> str:
    pairs = zip(world.buckets.dimensions, observation.tolist(), strict=True)
    return ", ".join(f"{dimension.name} {number(value)}" for dimension, value in pairs)


def state_names(step: Step, world: World) -> tuple[str, str]:
    """The names of S and S′. Features see a continuous state as its observation, and not as its bucket."""
    if step.trail is None:
        return world.buckets.name(step.state), world.buckets.name(step.next_state)
    return observation_name(world, step.trail[-2]), observation_name(world, step.trail[-1])


def _earlier_state(step: Step, world: World) -> str:
    """The name of the state that was updated, if that was not this step's."""
    assert step.cell
    same_action = step.cell[1:] in ((), (step.action,))
    if step.trail is None:
        return "" if step.cell[0] == step.state and same_action else world.buckets.name(step.cell[0])
    if step.observation is None:
        return "a state earlier in the episode"
    is_this_steps = same_action and np.array_equal(step.observation, step.trail[-2])
    return "" if is_this_steps else observation_name(world, step.observation)


def as_text(step: Step, settings: Settings, world: World) -> str:
    names = world.action_names
    state, next_state = state_names(step, world)
    head = f"S = {state}; A = {names[step.action]}; R = {number(step.reward)}; S′ = {next_state}"
    if step.next_action is not None:
        head += f"; A′ = {names[step.next_action]}"
    lines = [head, detour(step, world), *map(line_text, arithmetic(step, world)), *remarks(step, settings, world)]
    return "\n".join(filter(None, lines))
