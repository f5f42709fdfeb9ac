"""Plain words for the usual ways in which a run goes wrong."""

import numpy as np

from tdgui.exact.evaluation import Evaluation
from tdgui.run.timeline import Timeline

PATIENCE = 20  # episodes before a run is judged
RECENT = 1000  # episodes, whose returns show the task's scale
DIVERGING = 1e6  # a value this many times the task's scale is diverging
DIVERGED = "The values diverged, so learning has stopped. Lower α or λ, or use replacing traces."
OFF_POLICY = "Off-policy with features, bootstrapping can diverge at any α. TDC and emphatic TD are made for that."
OUT_OF_REACH = "No goal can be reached from the start."


def diagnose(timeline: Timeline, greedy: Evaluation | None) -> list[str]:
    learners = timeline.learners
    episodes = timeline.episodes
    world = learners.world.at(timeline.steps)
    returns = learners.log[0, :episodes]["total"]
    if timeline.diverged:
        return [DIVERGED, OFF_POLICY] if learners.features and learners.behaviour is not None else [DIVERGED]
    found = [OUT_OF_REACH] if world.goal_is_out_of_reach else []
    if episodes < PATIENCE:
        return found
    recent = returns[-RECENT:]
    scale = 1 + np.abs(recent).max() + np.abs(learners.initial).max()
    if max(learners.q.max(), -learners.q.min()) > DIVERGING * scale:
        found.append("The values are diverging: they dwarf any return. Lower α or λ, or use replacing traces.")
    is_unrewarded = not (recent.any() or returns.any() or learners.now.total)  # `recent` may spare reading a long log
    if is_unrewarded and (world.model is None or world.model.reward.any() or world.goal_is_out_of_reach):
        found.append("No reward has been seen yet, so there is nothing to learn from. Explore more, or for longer.")
    elif not (is_unrewarded or learners.algorithm.built_in) and (learners.q[0] == learners.initial).all():
        found.append(
            f"{learners.algorithm.name} has not changed the table. It has to write to it, as in Q[s, a] += ..."
        )
    loops = greedy and greedy.truncated > 0.5 and world.model is not None and world.model.terminated.any()
    if loops and learners.policy is None:
        found.append("The greedy policy loops: most of its episodes run into the step limit.")
    if world.buckets.continuous and not learners.features:
        unused = 1 - learners.visits[0].any(axis=1).mean()
        if unused > 0.5:
            found.append(f"Most buckets ({unused:.0%}) are never visited. Narrower ranges would use the table better.")
    return found
