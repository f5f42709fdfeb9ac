"""SARSA(λ) with dutch traces, which matches the online λ-return exactly. Sutton and Barto, section 12.7."""

from tdgui import number

NAME = "True online SARSA(λ)"
CONVERGES_TO = "on-policy"
FORM_OF = ["sarsa-lambda"]
TRACE = "dutch"


def learn(Q, e, state, action, reward, next_state, next_action, terminated, alpha, gamma, lambda_, Q_old=number()):
    drift = Q[state, action] - Q_old if e.any() else 0.0  # how far the last update moved this value
    Q_old = 0.0 if terminated else Q[next_state, next_action]
    target = reward if terminated else reward + gamma * Q_old
    delta = target - Q[state, action]
    e[state, action] = (1 - alpha) * e[state, action] + 1
    Q += alpha * (delta + drift) * e
    Q[state, action] -= alpha * drift
    e *= gamma * lambda_
