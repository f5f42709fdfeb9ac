"""A step's explanation, as text and as a table."""

from tdgui.learning.explaining.step import Step
from tdgui.notebook import markup
from tdgui.run.arithmetic import arithmetic, line_text
from tdgui.run.explanation import as_text, choice, detour, remarks

MOST_ACTIONS = 10  # that are listed with their values


def step_text(step: Step) -> str:
    transition, *working = as_text(step, step.settings, step.world).splitlines()
    return "\n".join([transition, choice(step, step.settings), *working])


def step_html(step: Step) -> str:
    transition = as_text(step, step.settings, step.world).partition("\n")[0]
    actions = zip(step.world.action_names, step.values.tolist(), step.probabilities.tolist(), strict=False)
    rows = [[name, value, f"{chance:.1%}" if chance >= 0 else ""] for name, value, chance in actions]
    has_q = len(step.values) == step.world.shape[1] and step.settings.policy is None
    lines = [[line_text(line)] for line in arithmetic(step, step.world)]
    return markup.block(
        transition,
        markup.table(["action", "Q(S,·) before", "chance"], rows) if has_q and len(rows) <= MOST_ACTIONS else "",
        markup.paragraphs(choice(step, step.settings), detour(step, step.world)),
        markup.table(["The update"], lines) if lines else "",
        markup.paragraphs(*remarks(step, step.settings, step.world)),
    )
