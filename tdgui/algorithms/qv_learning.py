"""Learns V by TD(0), and takes Q's targets from it. Wiering, 2005. β is V's step size."""

from tdgui import state_table

NAME = "QV-learning"
CONVERGES_TO = "on-policy"


def learn(Q, state, action, reward, next_state, terminated, alpha, gamma, beta=0.1, V=state_table()):
    target = reward if terminated else reward + gamma * V[next_state]
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
    V[state] += beta * (target - V[state])
