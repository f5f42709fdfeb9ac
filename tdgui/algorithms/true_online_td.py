"""TD(λ) with dutch traces, which matches the online λ-return exactly. Sutton and Barto, section 12.5."""

from tdgui import number

NAME = "True online TD(λ)"
FORM_OF = ["td-lambda"]
TRACE = "dutch"


def learn(V, e, state, reward, next_state, terminated, alpha, gamma, lambda_, V_old=number()):
    drift = V[state] - V_old if e.any() else 0.0  # how far the last update moved this value
    V_old = 0.0 if terminated else V[next_state]
    target = reward if terminated else reward + gamma * V_old
    delta = target - V[state]
    e[state] = (1 - alpha) * e[state] + 1
    V += alpha * (delta + drift) * e
    V[state] -= alpha * drift
    e *= gamma * lambda_
