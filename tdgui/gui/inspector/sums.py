"""Expected updates as rich text, a term to a line."""

from collections.abc import Collection
from html import escape

from tdgui.gui import theme
from tdgui.learning.explaining.expecting import Expected
from tdgui.learning.explaining.step import Step
from tdgui.run.backups import Sum, Term, expectation
from tdgui.run.formulas import number
from tdgui.run.weighted_sums import weighted_sum
from tdgui.worlds.outcomes import possible_outcomes
from tdgui.worlds.world import World


def muted(text: str) -> str:
    return f'<span style="color:{theme.current().muted}">{escape(text)}</span>'


def sum_text(total: Sum, symbols: str = "", sampled: Collection[Term] = ()) -> str:
    """A sum as a table of its terms, with the `sampled` ones picked out."""
    look = theme.current()
    colour = look.accent if total.picked else look.text
    rows = []
    for place, term in enumerate(total.terms):
        about = escape(term.about).replace(" ", "&nbsp;" if len(term.about) < 30 else " ")
        numbers = escape(term.numbers)
        rows.append(
            f'<tr><td style="padding-left:6px; padding-right:4px">{"+" if place else "="}</td>'
            f'<td width="100%"><span style="color:{look.accent if term in sampled else look.text}">{numbers}</span> '
            f'&nbsp;<small style="color:{look.muted}">{about}'
            "</small></td></tr>"
        )
    result = f'<b style="color:{colour}">{escape(total.result)}</b>'
    head = f'<b style="color:{colour}">{escape(total.name)}</b> {muted(symbols)}'
    if not symbols:  # the result stands beside the name, so that several can be compared at a glance
        return f'<table width="100%"><tr><td>{head}</td><td align="right">{result}</td></tr></table>' + _table(rows)
    rows.append(f'<tr><td style="padding-left:6px; padding-right:4px">=</td><td>{result}</td></tr>')
    return f"<div>{head}</div>{_table(rows)}"


def weights_text(step: Step) -> str:
    """The value that was updated and the next state's, each as Σ w x before the update."""
    assert step.terms and step.next_terms
    predicting = step.terms.weights.shape[1] < len(step.values)
    if predicting:
        sums = [weighted_sum("V(S)", step.terms, 0)]
    else:
        action = step.cell[-1] if step.cell else step.action
        sums = [weighted_sum("Q(S,A)", step.terms, action)]
    if not step.terminated:
        if predicting:
            sums.append(weighted_sum("V(S′)", step.next_terms, 0))
        elif step.next_action is None:
            sums.append(weighted_sum("max Q(S′,·)", step.next_terms, int(step.next_values.argmax())))
        else:
            sums.append(weighted_sum("Q(S′,A′)", step.next_terms, step.next_action))
    return "".join(map(sum_text, sums))


def expected_text(step: Step, expected: Expected, world: World) -> str:
    """The mean of the targets that a step could have had, beside the one that it had."""
    total = expectation("expected target", expected, world, step.next_state)
    p = "p" if expected.actions is None else "π p"
    if expected.stand_in:
        symbols = f"= Σ {p} (R + γ {expected.stand_in})"
        remark = "This is for the one-step target, from this step's S."
    else:
        symbols = f"= Σ {p} × target" + ", averaged over A′ too" * (step.next_action is not None)
        remark = f"The step sampled the blue term, and its target was {number(step.target)}."
        if any(outcome.noise for outcome in possible_outcomes(world, step.state, step.action)):
            remark += " The reward is noisy, and each term has its mean."
        if len(total.terms) == 1 and total.result == number(step.target):
            return muted("S′ is certain here, so the expected target is the sampled one: ") + f"<b>{total.result}</b>"
    return sum_text(total, symbols, _sampled(total, step)) + muted(
        f"{remark} An expected update goes all the way, with no α."
    )


def _sampled(total: Sum, step: Step) -> list[Term]:
    """The terms that the step sampled: those with its next state, and of these, the nearest to its reward.

    Two outcomes can share a next state, as a fall and a slip do beside the cliff's start.
    """
    gaps = {term: abs(term.reward - step.reward) for term in total.terms if term.state == step.next_state}
    return [term for term, gap in gaps.items() if gap == min(gaps.values())]


def _table(rows: list[str]) -> str:
    return f'<table cellspacing="0" width="100%" style="margin-bottom:4px">{"".join(rows)}</table>'
