"""SARSA with no discount: each reward counts as far as it beats the average. Sutton and Barto, section 10.3.

β is the average's step size. If episodes end, an ending is worth the start that follows it, which `restart` estimates.
"""

from tdgui import number

NAME = "Differential SARSA"
CONVERGES_TO = "on-policy"
DIFFERENTIAL = True


def learn(Q, state, action, reward, next_state, next_action, terminated, t, alpha,
          beta=0.01, average_reward=number(), restart=number()):
    target = reward - average_reward + (restart if terminated else Q[next_state, next_action])
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
    average_reward += beta * delta
    if t == 0:
        restart += alpha * (Q[state, action] - restart)
