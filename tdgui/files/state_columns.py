"""Which state each line of a sheet is about."""

import re

from tdgui.errors import InputError, brief
from tdgui.files import labels, state_labels
from tdgui.files.blocks import INDEX_HEADING, SAMPLE, Block, counts_up
from tdgui.files.delimited import Sheet, count_numbers
from tdgui.files.labels import normalised
from tdgui.files.names import state_names
from tdgui.worlds.world import World

OUR_LABEL = re.compile(r"(\d+):\s(.+)")  # 12: row 3, column 0


def states_in(block: Block, taken: list[int], world: World) -> list[int] | None:
    """The state that each line is about. None if the lines have no labels, or only remarks."""
    columns = _state_columns(block, taken, world)
    if not columns:
        return None
    if len(columns) == 1 and state_labels.are_row_numbers(block.column(columns[0]), world):
        return list(range(world.shape[0]))
    lines = list(zip(*map(block.column, columns), strict=True))
    ours = [OUR_LABEL.fullmatch(cells[0]) for cells in lines]
    if all(ours):
        return _our_states([label for label in ours if label], block, world)
    parts = list(map(list, lines)) if len(columns) > 1 else state_labels.state_parts(block.column(columns[0]), world)
    unreadable = [place for place, found in enumerate(state_labels.places_of(parts, world)) if found is None]
    if unreadable:
        if state_labels.are_remarks(parts, world, headed=bool(block.headed(labels.STATE_HEADINGS))):
            return None
        place = unreadable[0]
        label = brief(", ".join(lines[place]))
        raise InputError(f"line {block.rows[place].line}: {label} does not name a state of {world.name}.")
    is_an_index = not block.header or INDEX_HEADING.fullmatch(normalised(block.header[columns[0]])) is not None
    lists_every_state = len(parts) == world.shape[0] == len(set(lines))
    return state_labels.states_of(parts, world, numbered=is_an_index and lists_every_state)


def has_our_labels(sheet: Sheet) -> bool:
    """Whether each row says which values fall in its buckets, as our own export does."""
    return any(OUR_LABEL.fullmatch(cell) for row in sheet.rows[:SAMPLE] for cell in row.cells[:2])


def _state_columns(block: Block, taken: list[int], world: World) -> list[int]:
    """The columns that say which state a line is about: by their headings, or else those before the `taken` ones."""
    named = [place for place in block.headed(labels.STATE_HEADINGS) if place not in taken]
    if len(named) > 1:
        raise InputError(f"the headings {brief(block.header)} name the state twice. Keep one of those columns.")
    if found := named or state_labels.dimension_columns(block.header, world):
        return found
    headings = [normalised(heading) for heading in block.header] or [""] * block.width
    sample = block.sample()
    before = [
        place
        for place in range(min(taken))
        if headings[place] not in labels.OTHER_QUANTITIES
        and any(state_labels.places_of(state_labels.state_parts(sample.column(place), world), world))
    ]
    if not before and min(taken) and not headings[0] and state_names(world):
        return [0]  # its labels are meant as names, so they must not be skipped as remarks
    unknown = [place for place in before if not INDEX_HEADING.fullmatch(headings[place])]
    if not unknown:
        return before if len(before) == len(world.buckets.counts) else before[:1]
    numbered = world.board is None and all(re.search(r"\d", headings[place]) for place in unknown)  # s0, s1, s2
    if numbered and len(unknown) == len(world.buckets.counts):
        return unknown
    # A column of bare numbers could be anything, unless it counts the lines.
    if len(unknown) == 1 and (counts_up(sample.column(unknown[0])) or not count_numbers(sample.column(unknown[0]))):
        return unknown
    raise InputError(
        f"the headings {brief(block.header)} do not say which state a line is about. Head one column state, or one "
        f"for each of {', '.join(dimension.name for dimension in world.buckets.shown)}."
    )


def _our_states(found: list[re.Match[str]], block: Block, world: World) -> list[int]:
    """The states in a file that we exported. A few labels are compared with ours, to catch other bucket edges."""
    if names := state_names(world):
        given = [label[2].removeprefix(f"{world.buckets.shown[0].name} ") for label in found]
        if not set(given).isdisjoint(names.names):  # the MDP may list its states in another order now
            return state_labels.states_of([[name] for name in given], world)
    numbers = [label[1] for label in found]
    if state_labels.are_row_numbers(numbers, world):
        states = list(range(len(numbers)))
    else:
        states = state_labels.states_of([[number] for number in numbers], world, numbered=True)
    if not world.buckets.continuous:
        return states
    for place in {0, len(states) // 2, len(states) - 1}:
        theirs = found[place][2]
        ours = world.buckets.name(states[place])
        if theirs != ours:
            raise InputError(
                f"line {block.rows[place].line} is for {brief(theirs)}, but here that state is {brief(ours)}. "
                "Give the buckets and ranges that the table was made with."
            )
    return states
