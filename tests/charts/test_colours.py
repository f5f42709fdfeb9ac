import math
from itertools import permutations

from tdgui.charts.colours import BUILT_IN_COLOURS, algorithm_colour, algorithm_colours, rgb, series_colour
from tdgui.settings import Settings
from tdgui.settings.algorithms import BUILT_IN


def settings(algorithm, **more):
    return Settings(algorithm=algorithm, **more)


def test_every_built_in_has_a_colour_of_its_own():
    assert BUILT_IN_COLOURS.keys() == BUILT_IN.keys()
    assert len(set(BUILT_IN_COLOURS.values())) == len(BUILT_IN)


def test_an_algorithm_keeps_its_colour_in_any_company():
    names = ["sarsa", "q-learning", "double-q", "mine.py"]
    alone = {name: algorithm_colour(settings(name)) for name in names}
    for order in permutations(names, 3):
        assert algorithm_colours(settings(name) for name in order) == [alone[name] for name in order]


def test_further_runs_of_an_algorithm_take_no_other_algorithms_colour():
    runs = [settings("q-learning", alpha=0.1 * (1 + i)) for i in range(8)] + [settings("sarsa")]
    colours = [series_colour(colour) for colour in algorithm_colours(runs)]
    assert len(set(colours)) == 9
    assert [colour for colour in colours if colour in BUILT_IN_COLOURS.values()] == [colours[0], colours[-1]]


def test_a_users_algorithm_has_one_colour_wherever_its_file_is_and_no_built_ins():
    colour = algorithm_colour(settings("sarsa.py"))
    assert colour == algorithm_colour(settings("elsewhere/sarsa.py"))
    assert series_colour(colour) not in BUILT_IN_COLOURS.values()


def test_a_spare_colour_is_unlike_those_beside_it():
    first, second = algorithm_colours([settings("dyna-q", planning_steps=steps) for steps in (5, 50)])
    assert math.dist(rgb(series_colour(first)), rgb(series_colour(second))) > 100
