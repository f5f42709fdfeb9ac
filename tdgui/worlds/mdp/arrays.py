"""An MDP as Python holds one: Gymnasium's `P`, or a pair of arrays `(T, R)`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from tdgui.compiled.jit import Array
from tdgui.errors import brief
from tdgui.worlds.mdp.transitions import TableError, Transitions, checked, from_names

OUTCOME = "(probability, next state, reward, terminated)"
SHAPES = "T is (actions, states, states), and R is (states, actions)"


def from_dict(table: Mapping[Any, Any]) -> Transitions:
    """`P[state][action]` is a list of outcomes. States and actions may be numbers or names."""
    states: dict[Any, int] = {}
    actions: dict[Any, int] = {}
    found = []
    for state, choices in table.items():
        here = states.setdefault(state, len(states))
        for action, outcomes in _items(choices, f"P[{brief(state)}]"):
            column = actions.setdefault(action, len(actions))
            try:
                for probability, next_state, reward, *rest in outcomes:
                    (terminated,) = rest or [False]
                    there = states.setdefault(next_state, len(states))
                    found.append((here, column, there, float(probability), float(reward), float(terminated)))
            except (TypeError, ValueError):
                place = f"P[{brief(state)}][{brief(action)}]"
                raise TableError(f"{place} is {brief(outcomes)}, but it should be a list of {OUTCOME}.") from None
    columns = np.array(found, float).reshape(-1, 6).T
    state_at, action_at, next_at = columns[:3].astype(int)

    def fault(message: str, rows: Array) -> TableError:
        state = list(states)[state_at[rows[0]]]
        action = list(actions)[action_at[rows[0]]]
        return TableError(f"P[{brief(state)}][{brief(action)}]: {message}")

    chances, rewards, endings = columns[3:]
    places = state_at, action_at, next_at
    rows = from_names([*map(str, states)], [*map(str, actions)], places, chances, rewards, endings != 0)
    return checked(rows, fault)


def _items(choices: Any, place: str) -> Iterable[tuple[Any, Any]]:
    if isinstance(choices, Mapping):
        return choices.items()
    if isinstance(choices, list | tuple):
        return enumerate(choices)
    raise TableError(f"{place} is {brief(choices)}, but it should give each action a list of {OUTCOME}.")


def from_arrays(transitions: Any, rewards: Any) -> Transitions:
    """T may be a list of sparse matrices. R may also be shaped like T, or be one number for each state.

    A row of zeros in T is an action that the state lacks.
    """
    matrices = _matrices(transitions, "T")
    actions = len(matrices)
    states = matrices[0].shape[0]
    if any(matrix.shape != (states, states) for matrix in matrices):
        raise TableError(f"T is shaped {(actions, *matrices[0].shape)}, but {SHAPES}.")
    entries = [matrix.tocoo() for matrix in matrices]
    state = np.concatenate([each.row for each in entries])
    action = np.repeat(np.arange(actions), [each.nnz for each in entries])
    next_state = np.concatenate([each.col for each in entries])
    probability = np.concatenate([each.data for each in entries])

    if _has_matrices(rewards):
        paid = _matrices(rewards, "R")
        if [matrix.shape for matrix in paid] != [(states, states)] * actions:
            raise TableError(f"R is shaped {(len(paid), *paid[0].shape)}, and T {(actions, states, states)}: {SHAPES}.")
        by_action = zip(paid, entries, strict=True)
        reward = np.concatenate([matrix[each.row, each.col] for matrix, each in by_action if each.nnz])
    else:
        by_pair = _numbers(rewards.toarray() if hasattr(rewards, "toarray") else rewards, "R")
        if by_pair.shape not in ((states, actions), (states,)):
            raise TableError(f"R is shaped {by_pair.shape}, and T {(actions, states, states)}: {SHAPES}.")
        reward = by_pair[state] if by_pair.ndim == 1 else by_pair[state, action]

    order = np.argsort(state, kind="stable")
    terminated = np.zeros(len(state), bool)
    columns = [column[order] for column in (state, action, next_state, probability, reward, terminated)]
    rows = Transitions([*map(str, range(states))], [*map(str, range(actions))], *columns)

    def fault(message: str, places: Array) -> TableError:
        s = rows.state[places[0]]
        a = rows.action[places[0]]
        return TableError(f"row T[{a}, {s}], with R[{s}, {a}]: {message}")

    return _ending_where_absorbed(checked(rows, fault))


def _ending_where_absorbed(rows: Transitions) -> Transitions:
    """Ends the episode on reaching a state that is never left and pays nothing, since arrays have no `terminated`."""
    is_active = np.zeros(len(rows.state_names), bool)
    leaves_or_pays = (rows.next_state != rows.state) | (rows.reward != 0)
    is_active[rows.state[leaves_or_pays]] = True
    return replace(rows, terminated=~is_active[rows.next_state])


def _has_matrices(value: Any) -> bool:
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return bool(len(value)) and (sparse.issparse(value[0]) or _numbers(value[0], "T or R").ndim == 2)
    return False


def _matrices(value: Any, name: str) -> list[Any]:
    if not _has_matrices(value):
        raise TableError(f"{name} = {brief(value)} is not a matrix for each action: {SHAPES}.")
    matrices: list[Any] = [each if sparse.issparse(each) else _numbers(each, name) for each in value]
    if any(matrix.ndim != 2 for matrix in matrices):
        raise TableError(f"{name} is not a matrix for each action: {SHAPES}.")
    return [_without_zeros(sparse.csr_array(matrix, dtype=float, copy=True)) for matrix in matrices]


def _without_zeros(matrix: Any) -> Any:
    matrix.eliminate_zeros()
    return matrix


def _numbers(value: Any, name: str) -> Array:
    try:
        return np.asarray(value, float)
    except (TypeError, ValueError):
        raise TableError(f"{name} is not an array of numbers: {SHAPES}.") from None
