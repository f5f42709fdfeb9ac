"""Expected updates on Baird's counterexample: each step makes one sweep of all seven states, whatever the agent did.

The target policy always moves to the lower state and earns nothing. The behaviour is in each state equally often.
"""

import numpy as np

from tdgui import number, table

STATES = 7
LOWER = 6


def td_errors(V, gamma):
    """All are worked out before V changes."""
    deltas = np.zeros(STATES)
    for s in range(STATES):
        deltas[s] = gamma * V[LOWER] - V[s]
    return deltas


def td(V, alpha, gamma):
    deltas = td_errors(V, gamma)
    for s in range(STATES):
        V[s] += alpha / STATES * deltas[s]


def tdc(V, alpha, gamma, beta=0.05, H=table(0)):
    deltas = td_errors(V, gamma)
    estimates = np.zeros(STATES)  # of the TD errors
    for s in range(STATES):
        estimates[s] = H[s]
    for s in range(STATES):
        V[s] += alpha / STATES * deltas[s]
        V[LOWER] -= alpha / STATES * gamma * estimates[s]
        H[s] += beta / STATES * (deltas[s] - estimates[s])


def emphatic(V, alpha, gamma, mean_emphasis=number()):
    """Only the step into the lower state has a ratio above 0, so only that state inherits any emphasis."""
    rho = STATES
    lower_emphasis = 1 + gamma * rho * mean_emphasis
    deltas = td_errors(V, gamma)
    for s in range(STATES):
        emphasis = lower_emphasis if s == LOWER else 1.0
        V[s] += alpha / STATES * emphasis * deltas[s]
    mean_emphasis = (lower_emphasis + STATES - 1) / STATES


OFF_POLICY = True
