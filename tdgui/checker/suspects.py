"""The usual mistakes, each as a change to an algorithm's text. One is named when it gives someone's very numbers."""

from collections.abc import Iterator
from contextlib import suppress

from tdgui.checker.bench import settings_for
from tdgui.checker.rewriting import FIRST, Rewrite, rewrite, rewritten
from tdgui.errors import InputError
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import algorithm_for, built_ins, uses
from tdgui.settings import Settings
from tdgui.settings.model import choices

MAXIMUM = r"Q\[next_state\]\.max\(\)"
EXPECTATION = r"expected\(next_policy, Q\[next_state\]\)"
ERROR = r"delta = (\w+) - (.+)"
UPDATE = r"(\w+\[.+\]) \+= (\S+) \* delta\n"
MARK = r"(    e\.mark.+\n)(.+ \* e\n)(.+\n)"  # the mark, the update and the decay
CUT = r"if Q\[state, action\] < Q\[state\]\.max\(\):"
PENDING = r"1 if terminated or truncated else n_step"
EARLIER_REWARD = r"G = (episode\[t\]\.reward|r) \+ gamma \* G"
BACKWARDS = r"for t in range\(len\(episode\) - 1, -1, -1\):"
DOUBLE = r"other\[next_state, argmax\(mine\[next_state\], rng\)\]"
FIRST_VISIT = r"episode\.is_first_visit\(t\)"
LAST_VISIT = "learns from the last visit, not the first: going backwards meets the last one first"
EXPLORED = "epsilon * Q[next_state].mean()"

ENDINGS = [
    rewrite(
        "bootstraps from a terminal state, where the target should be the reward alone",
        FIRST,
        "truncated, terminated = truncated or terminated, False",
    ),
    rewrite(
        "drops the bootstrap at a time limit, where it should be kept: a truncated episode is not terminated",
        FIRST,
        "terminated = terminated or truncated",
    ),
    rewrite(
        "bootstraps from a terminal state that is reached at the time limit",
        FIRST,
        "terminated = terminated and not truncated",
    ),
    rewrite("drops the bootstrap", "if terminated else", "if True else"),
    rewrite("has the test of `terminated` the wrong way round", "if terminated else", "if not terminated else"),
    rewrite("is skipped at a terminal state, so the last reward is never learned", FIRST, "if terminated: return"),
    rewrite("is skipped at a time limit", FIRST, "if truncated and not terminated: return"),
    rewrite("leaves out α at a terminal state", FIRST, "alpha = 1.0 if terminated else alpha", needs="alpha"),
    rewrite(
        "overwrites a terminal state's values. On some tasks the same row also stands for a state that goes on",
        FIRST,
        "if terminated: Q[next_state] = 0.0",
    ),
    rewrite("overwrites a terminal state's value", FIRST, "if terminated: V[next_state] = 0.0", needs="V"),
]
TARGETS = [
    rewrite("leaves out γ", FIRST, "gamma = 1.0"),
    rewrite("leaves out γ in the target", r"\+ gamma \*", "+"),
    rewrite("adds γ where it should multiply by it", r"\+ gamma \*", "+ gamma +"),
    rewrite("discounts the reward too", FIRST, "reward = gamma * reward"),
    rewrite("leaves out the reward", FIRST, "reward = 0.0"),
    rewrite("bootstraps from S, not S′", FIRST, "next_state = state"),
    rewrite("bootstraps from S and A, not S′ and A′", FIRST, "next_state, next_action = state, action"),
    rewrite("bootstraps from A, not A′", FIRST, "next_action = action", needs="next_action"),
    rewrite("bootstraps from Q(S′,A), not from the maximum", MAXIMUM, "Q[next_state, action]"),
    rewrite("uses argmax where it needs max", MAXIMUM, "Q[next_state].argmax()"),
    rewrite("takes the minimum, not the maximum", MAXIMUM, "Q[next_state].min()"),
    rewrite("takes the maximum of the whole table, not of S′'s row", MAXIMUM, "Q.max()"),
    rewrite("starts its maximum from 0, which fails when all values are negative", MAXIMUM, r"max(0.0, \g<0>)"),
    rewrite("takes the plain mean of S′'s values", f"{MAXIMUM}|{EXPECTATION}", "Q[next_state].mean()"),
    rewrite(
        "gives the greedy action 1 − ε, and forgets its share of ε",
        EXPECTATION,
        r"(\g<0> - epsilon / len(Q[state]) * Q[next_state].max())",
    ),
    rewrite(
        "shares ε among the other actions only, though exploring can pick the greedy one too",
        EXPECTATION,
        "((1 - epsilon) * Q[next_state].max() + epsilon * sum(sorted(Q[next_state])[:-1]) / (len(Q[state]) - 1))",
    ),
    rewrite(
        "gives each of the tied actions the whole 1 − ε, so the probabilities sum to more than 1",
        EXPECTATION,
        f"({EXPLORED} + (1 - epsilon) * Q[next_state].max() * sum(Q[next_state] == Q[next_state].max()))",
    ),
]
STEPS = [
    rewrite("does not subtract the old value from the target", ERROR, r"delta = \1"),
    rewrite("has the error's sign the wrong way round", ERROR, r"delta = \2 - \1"),
    rewrite("discounts the old value too: a bracket is misplaced", ERROR, r"delta = \1 - gamma * \2"),
    rewrite("assigns with =, where it should add with +=", UPDATE, r"\1 = \2 * delta\n"),
    rewrite("leaves out α", UPDATE, r"\1 += delta\n"),
    rewrite("swaps α and 1 − α", FIRST, "alpha = 1 - alpha", needs="alpha"),
    rewrite("is written to S′, not S", r"([QV])\[state(.*)\] \+=", r"\1[next_state\2] +="),
    rewrite("never writes to the table. A variable that holds a cell's value is only a copy", FIRST, "return"),
]
TRACES = [
    rewrite("decays the traces by λ alone, not by γλ", r"e \*= gamma \* lambda_", "e *= lambda_"),
    rewrite("decays the traces by γ alone, not by γλ", r"e \*= gamma \* lambda_", "e *= gamma"),
    rewrite("never decays the traces", r"e \*= gamma \* lambda_", "pass"),
    rewrite("moves only this step's cell, not every cell with a trace", r"e \*= gamma \* lambda_", "e.fill(0)"),
    rewrite("decays this step's trace before using it", MARK, r"\1\3\2"),
    rewrite("marks this step's trace only after the table has moved", MARK, r"\2\1\3"),
    rewrite("does not cut the traces at an exploring action", CUT, "if False:"),
    rewrite("cuts the traces at an action that ties for best", CUT, "if action != Q[state].argmax():"),
    rewrite(
        "cuts the traces one step late",
        CUT,
        "explored = Q[state, action] < Q[state].max()\n    if False:",
        r"e \*= gamma \* lambda_",
        "e *= 0.0 if explored else gamma * lambda_",
    ),
    rewrite("leaves out the correction for how far the last update moved this value", r"drift = .+", "drift = 0.0"),
    rewrite("does not take that correction off this step's own cell", r"-= alpha \* drift", "-= 0.0"),
    rewrite("uses accumulating traces, not dutch ones", r"\(1 - alpha\) \* e", "e"),
]
RETURNS = [
    rewrite("waits for one reward too many", FIRST, "n_step += 1", needs="n_step"),
    rewrite("waits for one reward too few", FIRST, "n_step = max(n_step - 1, 1)", needs="n_step"),
    rewrite("does not finish the pending steps when the episode ends", PENDING, "n_step"),
    rewrite("does not finish the pending steps at a time limit", PENDING, "1 if terminated else n_step"),
    rewrite("does not discount the later rewards", EARLIER_REWARD, r"G = \1 + G"),
    rewrite("discounts the first reward too", EARLIER_REWARD, r"G = gamma * (\1 + G)"),
    rewrite("uses one reward, not the whole return", EARLIER_REWARD, r"G = \1"),
    rewrite(
        "discounts the bootstrap by γ, not by γⁿ",
        "G = last",
        "G = reward + (last - reward) / gamma ** (len(episode) - 1)",
    ),
    rewrite(
        "discounts the bootstrap by γⁿ⁻¹, not by γⁿ",
        "G = last",
        "G = reward + (last - reward) / gamma",
    ),
    rewrite("sums the rewards before each step, not those after it", BACKWARDS, "for t in range(len(episode)):"),
    rewrite(LAST_VISIT, FIRST_VISIT, "all(later[:2] != (s, a) for later in episode[t + 1 :])", needs="Q"),
    rewrite(LAST_VISIT, FIRST_VISIT, "all(later.state != s for later in episode[t + 1 :])", needs="V"),
    rewrite("follows exploring actions as if they were greedy", r"onward = .+", "onward = G"),
    rewrite("gives a tied action all of the greedy probability", r" / ties\(Q\[s\]\)", ""),
]
SEVERAL_TABLES = [
    rewrite("lets the same table pick the action and value it", DOUBLE, "mine[next_state].max()"),
    rewrite("lets the other table both pick the action and value it", DOUBLE, "other[next_state].max()"),
    rewrite(
        "swaps the tables' roles: the one that learns should pick the action, and the other value it",
        DOUBLE,
        "mine[next_state, argmax(other[next_state], rng)]",
    ),
    rewrite("picks the best action in S, not S′", r"argmax\(mine\[next_state\]", "argmax(mine[state]"),
    rewrite("picks the action by Q, not by the table that learns", r"argmax\(mine\[", "argmax(Q["),
    rewrite("subtracts the other table's old value", r"target - mine\[", "target - other["),
    rewrite("subtracts Q's old value, not that of the table that learns", r"target - (mine|chosen)\[", "target - Q["),
    rewrite(
        "moves both tables at once, or has only one. That is plain Q-learning",
        r"( +)mine(\[state, action\] \+= .+\n)",
        r"\1mine\2\1other\2",
    ),
    rewrite("never writes Q, by which the agent acts", r"Q\[state, action\] = (least|\(mine.+)", "pass"),
    rewrite("keeps the greatest of the estimates, not the least", r"least = min\(", "least = max("),
    rewrite(
        "keeps the mean of the estimates, not the least",
        "= least\n",
        "= sum(Qs[i][state, action] for i in range(estimates)) / estimates\n",
    ),
    rewrite(
        "takes the least of the estimates' maxima, not the maximum of their least",
        MAXIMUM + r"(?=\n +chosen)",
        "min(Qs[i][next_state].max() for i in range(estimates))",
    ),
    rewrite(
        "never refreshes the earlier table",
        r"earlier\[state, action\] = .+",
        "pass",
    ),
    rewrite("stores the new value as the earlier one", r"( +earlier\[state, action\] = .+\n)(.+\n)", r"\2\1"),
    rewrite("weights the change in the target by α, not 1 − α", r"\(1 - alpha\) \* \(new", "alpha * (new"),
    rewrite("never updates V", r"V\[state\] \+= beta.+", "pass"),
    rewrite("moves V by α, not by β", r"\+= beta", "+= alpha"),
    rewrite(
        "moves V before it works out Q's target", r"( +target = .+\n)((?:.+\n){2})( +V\[state\] .+\n)", r"\1\3\1\2"
    ),
]
OTHERS = [
    rewrite("does no planning", FIRST, "planning_steps = 0", needs="model"),
    rewrite("plans once, whatever `planning_steps` says", FIRST, "planning_steps = 1", needs="model"),
    rewrite("bootstraps from a terminal state while planning", "r if ended else", "r if False else"),
    rewrite("plans with this step's `terminated`, not the remembered one", "r if ended else", "r if terminated else"),
    rewrite(
        "plans with this step's reward, not the remembered one", "r if ended else r", "reward if ended else reward"
    ),
    rewrite("plans with this step's S′, not the remembered one", r"Q\[s2\]", "Q[next_state]"),
    rewrite("swaps σ and 1 − σ", r"( +)target = reward\n(?=[^$]+sigma)", r"\1sigma = 1 - sigma\n\g<0>"),
    rewrite("leaves out the actor's factor γᵗ", r"alpha \* fade", "alpha"),
    rewrite(
        "moves only the preference of the action taken",
        r"step \* policy\[a\]",
        "step * policy[a] * (a == action)",
    ),
    rewrite("does not subtract π from the gradient", r"step \* policy\[a\]", "0"),
    rewrite(
        "works out π again while the preferences are changing",
        r"\* policy\[a\]",
        "* softmax(Q[state])[a]",
    ),
]
MISTAKES = [*ENDINGS, *TARGETS, *STEPS, *TRACES, *RETURNS, *SEVERAL_TABLES, *OTHERS]

# Each step of these is one that chance could give, so only a whole check shows them.
WITHOUT_CHANCE = [
    rewrite("always picks the same table", r"rng\.integers\(2\)", "1"),
    rewrite("always picks the same table", r"rng\.integers\(\w+\)", "0"),
    rewrite(
        "replays only the latest transition, and no earlier one",
        r"model\.sample\(\)",
        "state, action, reward, next_state, terminated",
    ),
]

# Other ways of writing an algorithm, which give other numbers and are as right.
ALSO_RIGHT = [
    rewrite(
        "judges whether A′ is greedy before the update, as the book does",
        CUT,
        "explores = Q[next_state, next_action] < Q[next_state].max()\n    if False:",
        r"e \*= gamma \* lambda_",
        "e *= 0.0 if explores else gamma * lambda_",
    ),
    rewrite(
        "goes through the episode from its first step",
        BACKWARDS,
        "rest = G\n        for t in range(len(episode)):",
        EARLIER_REWARD,
        "G = sum(gamma**k * x.reward for k, x in enumerate(episode[t:])) + gamma ** (len(episode) - t) * rest",
    ),
]


def variants(settings: Settings, changes: list[Rewrite]) -> Iterator[tuple[str, Settings]]:
    """The settings that run each of the changes that apply."""
    algorithm = algorithm_for(settings)
    for change in changes:
        if changed := rewritten(algorithm, change):
            with suppress(InputError):  # it uses ε, say, and the exploration is another
                variant = settings_for(changed, settings, settings.algorithm_options)
                algorithm_for(variant)
                yield change.words, variant


def open_choices(settings: Settings) -> Iterator[tuple[str, str]]:
    """The other kinds of trace and of visit that would change what these settings learn."""
    algorithm = algorithm_for(settings)
    for name, matters in (("trace", "mark" in algorithm.declared.calls), ("visit", algorithm.asks("first_visit"))):
        others = [kind for kind in choices(name) if kind not in (getattr(settings, name), "dutch")]
        yield from ((name, kind) for kind in others if matters)


def suspects(settings: Settings) -> Iterator[tuple[str, Settings]]:
    """What someone's update may do instead, each with the settings that run it."""
    algorithm = algorithm_for(settings)
    for name, kind in open_choices(settings):
        visit = "the first" if kind == "first" else kind
        does = f"uses {kind} traces" if name == "trace" else f"learns from {visit} visit"
        yield f"{does}. If you mean that, set {name} to {kind}", settings.changed({name: kind})
    likeliest = [*ENDINGS, *TRACES, *SEVERAL_TABLES, *OTHERS]
    yield from variants(settings, likeliest)
    others = [each for each in built_ins().values() if _could_be_mistaken(each, algorithm, settings)]
    for other in sorted(others, key=lambda each: len(each.declared.asks) + len(each.declared.memory)):
        one_step = not (other.declared.memory or other.declared.form_of or other.asks("episode"))
        with suppress(InputError):
            rival = settings_for(other, settings, {})
            algorithm_for(rival)
            yield f"{'uses the target' if one_step else 'is that'} of {other.name}", rival
    yield from variants(settings, [change for change in MISTAKES if change not in likeliest])


def _could_be_mistaken(other: Algorithm, algorithm: Algorithm, settings: Settings) -> bool:
    """Whether someone may have written `other` when `algorithm` was asked for."""
    return (
        other is not algorithm
        and other.predicts == algorithm.predicts
        and other.uses_ratios == algorithm.uses_ratios  # at ρ = 1 some are alike
        and other.declared.differential == algorithm.declared.differential
        and uses(other) - {"policy", "trace"} <= {settings.extension}
    )


def verdict(words: str) -> str:
    return f"Your number is what comes out if the update {words}."
