"""TD(0) with a gradient correction, which keeps it stable off-policy with features. Sutton and Barto, section 11.7.

H estimates each state's expected δ. Its weights are the book's v, and β is its step size.
"""

from tdgui import table

NAME = "TDC"


def learn(V, state, reward, next_state, terminated, rho, alpha, gamma, beta=0.05, H=table(0)):
    target = reward if terminated else reward + gamma * V[next_state]
    delta = target - V[state]
    V[state] += alpha * rho * delta
    if not terminated:
        V[next_state] -= alpha * rho * gamma * H[state]
    H[state] += beta * rho * (delta - H[state])
