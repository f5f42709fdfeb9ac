"""TD(0) from another policy's actions: ρ weighs each step as the target policy would have taken it.

Sutton and Barto, section 11.1. With features it can diverge.
"""

NAME = "Off-policy TD(0)"
FORM_OF = ["td"]


def learn(V, state, reward, next_state, terminated, rho, alpha, gamma):
    target = reward if terminated else reward + gamma * V[next_state]
    delta = target - V[state]
    V[state] += alpha * rho * delta
