"""Expected SARSA(λ) from another policy's actions. Munos, Stepleton, Harutyunyan and Bellemare, 2016.

Traces fade further at an action that the target policy is less likely to take, and never grow.
"""

from tdgui import expected

NAME = "Retrace(λ)"
CONVERGES_TO = "on-policy"


def learn(Q, e, state, action, reward, next_state, next_policy, terminated, rho, alphas, gamma, lambda_):
    target = reward if terminated else reward + gamma * expected(next_policy, Q[next_state])
    delta = target - Q[state, action]
    e *= gamma * lambda_ * min(1.0, rho)
    e[state, action] += 1
    Q += alphas * delta * e
