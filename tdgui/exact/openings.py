"""The values of a state that pays more when it opens an episode, as a soft 21 does in Blackjack."""

import numpy as np
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import spsolve

from tdgui.compiled.jit import Array
from tdgui.worlds.model import Model


def mean_bonus(model: Model, policy: Array) -> Array:
    """What the opening bonus adds to each action's value, over all of the visits that this policy makes.

    A learner cannot tell those visits apart, so that is the value it heads for. Episodes have to end.
    """
    assert model.opening_bonus is not None
    states = len(model.start)
    onward = policy.ravel()[model.pair] * model.chance * ~model.terminated
    arrivals = csc_array((onward, (model.next.astype("i4"), model.state)), shape=(states, states))
    visits = spsolve(csc_array(eye_array(states) - arrivals), model.start)
    openings = np.divide(model.start, visits, out=np.zeros(states), where=model.start > 0)
    return np.asarray(openings[:, None] * model.opening_bonus)
