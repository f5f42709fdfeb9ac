"""How near linear features can come to the true values, and where one-step TD comes to rest on them."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from tdgui.compiled.jit import Array
from tdgui.exact.visits import action_chances, onward_chances
from tdgui.features.features import Features
from tdgui.features.projection import projected
from tdgui.worlds.model import Model


@dataclass(frozen=True, eq=False)
class Fit:
    weights: Array = field(repr=False)  # shaped like `run.weights`
    q: Array = field(repr=False)  # their values, shaped like `run.q`
    v: Array = field(repr=False)
    error: float  # the RMS error weighted by visits, which is the book's √VE
    rms_error: float  # with every reachable state counted alike


def best_weights(features: Features, true: Array, importance: Array) -> Array:
    """Least squares for each column of `true`. `importance` has its shape."""
    x = features.matrix()
    return np.stack([projected(x, importance[:, a], true[:, a]) for a in range(true.shape[1])], axis=1)


def td_weights(
    features: Features, model: Model, policy: Array, gamma: float, importance: Array, differential: bool
) -> Array:
    """The fixed point for a policy's V if `importance` has one column, and else for its Q."""
    columns = importance.shape[1]
    x = sparse.kron(features.matrix(), sparse.eye_array(columns), format="csr")
    by_policy = action_chances(policy)
    rewards = model.total(model.chance * model.reward).ravel()
    if columns == 1:
        onward = by_policy @ onward_chances(model) @ x
        rewards = by_policy @ rewards
    else:
        onward = onward_chances(model) @ (by_policy @ x)
    if differential:
        rewards = rewards - importance.ravel() @ rewards
    return projected(x, importance.ravel(), rewards, gamma * onward).reshape(features.count, columns)
