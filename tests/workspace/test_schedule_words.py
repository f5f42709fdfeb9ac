"""Schedules are read and typed in words."""

import random

import pytest
from pytest import approx

from tdgui import Run
from tdgui.errors import InputError
from tdgui.learning.loop.schedules import pack, value_at
from tdgui.settings import Settings, resolve
from tdgui.settings.sources import bundled
from tdgui.workspace.schedule_words import from_words, in_words, reshaped
from tdgui.workspace.titles import Versions, titles


def schedule(value):
    return Settings().changed({"epsilon": value}).epsilon


def typed(text, present=0.1):
    return schedule(from_words(text, schedule(present), 1000))


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (0.25, "0.25"),
        ({"kind": "geometric", "start": 1, "end": 0.2, "factor": 0.99992}, "1 → 0.2 over 20,000 episodes"),
        ({"kind": "geometric", "start": 1, "end": 0.125, "factor": 0.5}, "1 → 0.125 over 3 episodes"),
        ({"kind": "geometric", "start": 1, "end": 0, "factor": 0.1}, "1 → 0 over 2 episodes"),
        ({"kind": "geometric", "start": 0.5, "end": 0.1, "factor": 1}, "0.5"),
        ({"kind": "exponential", "start": 1, "end": 0.01, "rate": 0.001}, "1 → 0.01 over 4,600 episodes"),
        ({"kind": "linear", "start": 0, "end": 1}, "0 → 1 over 1,000 episodes"),
        ({"kind": "visits"}, "1 / visits"),
        ({"kind": "visits", "n0": 100, "power": 0.7}, "(100 / (100 + earlier visits))^0.7"),
    ],
)
def test_in_words(value, words):
    assert in_words(schedule(value), 1000) == words


@pytest.mark.parametrize("preset", bundled("presets"))
def test_typing_the_same_words_again_changes_no_bit(preset):
    settings = resolve(preset, {})
    for present in (settings.alpha, settings.epsilon):
        if not isinstance(present, float):
            assert schedule(from_words(in_words(present, 1000), present, 1000)) == present


@pytest.mark.parametrize("kind", ["linear", "geometric", "exponential"])
def test_a_typed_schedule_keeps_its_shape_and_does_what_it_says(kind):
    rng = random.Random(0)
    for _ in range(50):
        start = rng.randint(50, 100) / 100
        end = rng.randint(1, 49) / 100
        episodes = rng.randint(2, 10 ** rng.randint(1, 7))
        words = f"{start:g} → {end:g} over {episodes:,} episodes"
        new = typed(words, reshaped(0.3, kind, 77))
        left_over = 0.01 * (start - end) if kind == "exponential" else 0
        assert (new.kind, in_words(new, 1000)) == (kind, words)
        assert [value_at(pack(new, 1000), k) for k in (0, episodes)] == approx([start, end + left_over])


@pytest.mark.parametrize("text", ["1 to 0.1", "1->.1 over 1e3", "From 1 to 0,1 in 1 000 episodes"])
def test_other_spellings(text):
    assert typed(text) == schedule({"kind": "linear", "start": 1, "end": 0.1, "episodes": 1000})


@pytest.mark.parametrize("text", ["1 to", "1 to 0.1 over 0", "1 to 0.1 over 2.5", "2 to 1", "5 / (6 + visits)"])
def test_nonsense_is_refused(text):
    with pytest.raises(InputError, match="epsilon"):
        typed(text)


def test_titles_tell_apart_schedules_with_the_same_ends():
    def titled(*epsilons):
        return titles([Run("cliff", epsilon=each) for each in epsilons], [], Versions())

    short = {"kind": "linear", "start": 1, "end": 0, "episodes": 50}
    halving = {"kind": "geometric", "start": 1, "end": 0, "factor": 0.5}
    assert titled(short, 0.1) == ["SARSA, ε 1→0", "SARSA, ε 0.1"]
    assert titled(short, halving) == ["SARSA, ε 1→0 linear", "SARSA, ε 1→0 geometric"]
    assert titled(short, short | {"episodes": None}) == ["SARSA, ε 1 → 0 over 50", "SARSA, ε 1 → 0 over 500"]
