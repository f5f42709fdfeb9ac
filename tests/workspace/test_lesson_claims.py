"""What each lesson says is true of the very runs that it shows, at the step where it says it."""

import numpy as np
import pytest
from pytest import approx
from support import give

import tdgui
from tdgui.charts.progress import PLOTS
from tdgui.settings.sources import bundled
from tdgui.studies.sources import design
from tdgui.workspace.lesson import OpenLesson


class Reader:
    """Presses Next, and reads."""

    def __init__(self, name, workspace):
        self.workspace = workspace
        self.walk = OpenLesson(design(name), workspace)
        self.place = -1

    def next(self):
        self.place += 1
        self.walk.forward_to(self.workspace, self.place)
        give(self.workspace, "set_speed", 1)  # and waits for the moment, which does not depend on the speed
        return [live.run for live in self.workspace.on_stage]

    def reads(self, *phrases):
        text = " ".join(self.walk.steps[self.place].text.replace("−", "-").split())
        assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.fixture
def lesson(workspace):
    """Gives a reader who is at the first step."""

    def begin(name):
        reader = Reader(name, workspace)
        return reader, reader.next()

    return begin


def squares(run):
    return np.count_nonzero(run.q.any(axis=1))


def greedy_path(run):
    """The states that the greedy policy acts in, on a task with sure moves."""
    model = run.world.model
    path = [int(np.argmax(model.start))]
    while len(path) < 100:
        outcomes = model.outcomes(path[-1], int(run.q[path[-1]].argmax()))
        if outcomes.terminated[0]:
            break
        path.append(int(outcomes.next[0]))
    return path


@pytest.mark.parametrize("name", bundled("lessons"))
def test_every_step_says_what_to_press(name):
    steps = design(name).options.step
    assert len(steps) >= 4 and steps[0].at == "start"
    assert all("**Next**" in step.text for step in steps[:-1])
    assert "**Test it on many seeds**" in " ".join(steps[-1].text.split())
    assert {kind for step in steps for kind in step.plot or []} <= set(PLOTS)


def test_first_update(lesson):
    reader, (run,) = lesson("first-update")
    assert not run.q.any()
    reader.next()
    assert run.steps == 1 and run.last_step.target == 0 and not run.q.any()
    reader.next()
    reader.reads(f"After {run.steps} steps")
    assert run.last_step.target == 1 and run.q[run.q != 0].tolist() == [0.5]
    reader.next()
    step = run.last_step
    assert (step.reward, step.next_values.max(), step.target, step.after) == (0, 0.5, 0.45, 0.225)
    reader.next()
    step = run.last_step  # the quiz's question: the target is 0.9 × 0.75, and the new value is half way there
    assert (step.before, step.target, step.after) == approx((0.225, 0.675, 0.45))
    reader.next()
    assert run.v[greedy_path(run)] == approx(0.9 ** np.arange(5, -1, -1), abs=0.005)


def test_tutorial_frozenlake(lesson):
    reader, runs = lesson("tutorial-frozenlake")
    reader.next()
    assert all(run.episodes == 1000 and run.last_step.exploration > 0.35 for run in runs)
    assert max(run.returns.mean() for run in runs) < 1 / 20
    reader.next()
    assert min(run.returns[-1000:].mean() for run in runs) > 0.4
    assert np.argmin([run.returns.sum() for run in runs]) == 0


def test_tutorial_cartpole(lesson):
    reader, (seeing, blind) = lesson("tutorial-cartpole")
    reader.next()
    assert seeing.episodes == 100 and max(seeing.lengths.mean(), blind.lengths.mean()) < 50
    reader.next()
    assert seeing.episodes == 1000 and set(seeing.lengths[299:]) == {200} and blind.lengths[299:].mean() < 40
    assert seeing.evaluate().mean == 200  # as Watch shows
    reader.next()
    by_angle = seeing.visits.reshape(6, -1).sum(axis=1)
    assert by_angle[2:4].sum() > 0.9 * seeing.steps and by_angle[0] == by_angle[5] == 0
    forgets = tdgui.train("tutorial-cartpole", seed=0).lengths
    assert forgets[700:900].mean() > 195 and forgets[-20:].mean() < 100


def test_sarsa_vs_q_cliff(lesson):
    reader, (sarsa, bold) = lesson("sarsa-vs-q-cliff")
    reader.next()
    assert greedy_path(bold) == [36, *range(24, 36)]
    assert not set(greedy_path(sarsa)) & set(range(25, 35))
    reader.reads("13 steps along the edge", f"SARSA's way takes {len(greedy_path(sarsa))}")
    reader.next()
    falls = [np.sum(run.returns[-100:] != -run.lengths[-100:]) for run in (bold, sarsa)]
    reader.reads("it fell in {} of the last 100 episodes, and SARSA in only {}".format(*falls))
    reader.reads(f"earned {sarsa.returns[-100:].mean():.0f} an episode against {bold.returns[-100:].mean():.0f}")


def test_cliff_step_sizes(lesson):
    reader, (sarsa, expected) = lesson("cliff-step-sizes")
    reader.next()
    assert sarsa.last_step.after == approx(sarsa.last_step.target) and sarsa.returns.sum() < expected.returns.sum()
    reader.next()
    reader.reads(f"SARSA averages {sarsa.returns[-100:].mean():.0f}")
    reader.reads(f"Expected SARSA {expected.returns[-100:].mean():.0f}")
    paths = set()
    for episode in (300, 350, 400, 450, 500):
        sarsa.go_to(episode)
        paths.add(tuple(greedy_path(sarsa)))
    assert len(paths) == 5


def test_traces(lesson):
    reader, (plain, traced) = lesson("traces")
    reader.next()
    assert plain.steps == traced.steps and np.count_nonzero(plain.q) == 1
    reader.reads(f"the same {plain.steps} steps", f"back to {squares(traced)} squares")
    reader.next()
    reader.reads(f"in {traced.lengths[1]} steps", f"needs {plain.lengths[1]}", f"about {squares(plain)} squares")
    reader.next()
    reader.reads(f"{traced.lengths[1:10].mean():.0f} steps on average with traces")
    reader.reads(f"{plain.lengths[1:10].mean():.0f} without")


def test_trace_kinds(lesson):
    reader, (piling, *others) = lesson("trace-kinds")
    reader.next()
    shown = reader.walk.steps[1]
    bump = shown.state, piling.world.action_names.index(shown.action)
    last = piling.last_step
    assert piling.world.model.outcomes(*bump).next.tolist() == [shown.state] and piling.visits[bump] > 5
    reader.reads(f"worth {piling.q[bump]:.2f}, more than the {piling.q[last.state, last.action]:g} for entering")
    assert all(run.q[bump] < 0.1 for run in others)
    reader.next()
    reader.reads(f"took {piling.lengths[1:10].mean():.0f} steps")
    reader.reads(*(f"and {run.lengths[1:10].mean():.0f} with either" for run in others))
    assert others[0].lengths.tolist() == others[1].lengths.tolist()  # so one curve hides the other


def test_td_vs_monte_carlo(lesson):
    reader, (td, monte_carlo) = lesson("td-vs-monte-carlo")
    reader.next()
    assert (td.steps, td.returns[0]) == (3, 1) and td.v[td.v != 0.5].tolist() == [0.55]
    assert monte_carlo.v[monte_carlo.v != 0.5] == approx([0.5 + 0.03 * (1 - 0.5)] * 3)
    reader.next()
    errors = [np.sqrt(np.mean((run.v[1:6] - np.arange(1, 6) / 6) ** 2)) for run in (td, monte_carlo)]
    reader.reads("its error is {:.2f}, and Monte Carlo's is {:.2f}".format(*errors))


def test_windy(lesson):
    reader, (run,) = lesson("windy")
    reader.next()
    reader.reads(f"It took {run.steps} steps")
    reader.next()
    path = greedy_path(run)
    assert len(path) == 15 == -tdgui.solve("windy").v[path[0]] and max(state % 10 for state in path) > 7
    reader.next()
    reader.reads(f"took {run.lengths[-100:].mean():.0f} steps")


@pytest.mark.thorough
def test_maximization_bias(lesson):
    reader, (single, double) = lesson("maximization-bias")
    reader.next()
    assert single.episodes == 20 and single.q[0, 0] > 0 > double.q[0, 0]
    reader.reads(f"put {np.sum(single.q[1] > 0)} of Q-learning's ten", f"the best of them, {single.q[1].max():.2f}")
    reader.next()
    lefts = [np.sum(run.lengths[20:60] == 2) for run in (single, double)]
    reader.reads(f"went left {lefts[0]} times")
    assert lefts[1] == 1
    reader.next()
    assert all(run.finished and run.q[0, 0] < run.q[0, 1] for run in (single, double))


def test_dyna(lesson):
    reader, (plain, planner) = lesson("dyna")
    reader.next()
    assert plain.episodes == planner.episodes == squares(plain) == 1
    reader.reads(f"Dyna-Q the last {squares(planner)}.")
    reader.next()
    reader.reads(f"to {squares(planner)} squares", f"they reach {squares(plain)}")
    reader.next()
    firsts = [run.lengths.tolist().index(14) + 1 for run in (planner, plain)]
    reader.reads("in episode {}, and plain Q-learning in episode {}".format(*firsts))
    reader.reads(f"took {planner.steps:,} real steps with planning, and {plain.steps:,} without")
    assert plain.steps > 3 * planner.steps


def test_baird(lesson):
    reader, (td, tdc) = lesson("baird")
    at_first = td.v
    reader.next()
    step = td.last_step
    assert step.rho == approx(7) and (td.v > at_first).all()
    reader.reads(f"from {step.before:g} to {step.after:.1f}")
    td.back()
    assert (td.v == at_first).all()  # so that was the first step to teach anything
    reader.next()
    assert td.steps == 1000 and (largest := td.weights.max()) > 250
    reader.next()
    assert max(abs(weights).max() for _, _, weights in tdc.weight_history(1000)) <= 10
    assert td.train(steps=1000).weights.max() > 2 * largest and abs(tdc.train(steps=1000).weights).max() < 10


@pytest.mark.thorough
def test_changing_maze(lesson):
    reader, runs = lesson("changing-maze")
    reader.next()
    assert [run.lengths.min() for run in runs] == [16, 16]
    reader.next()
    new_gap = 3 * 9 + 8
    assert runs[0].visits[new_gap].sum() == 0 and [run.lengths.min() for run in runs] == [16, 10]
    reader.next()
    since = [np.sum(run.lengths.cumsum() > 3000) for run in runs]
    reader.reads("Dyna-Q+ has reached the goal {1} times and Dyna-Q {0}".format(*since))
