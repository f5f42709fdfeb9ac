"""Q-learning with no discount: each reward counts as far as it beats the average. Wan, Naik and Sutton, 2021.

β is the average's step size. If episodes end, an ending is worth the start that follows it, which `restart` estimates.
"""

from tdgui import number

NAME = "Differential Q-learning"
CONVERGES_TO = "optimal"
DIFFERENTIAL = True


def learn(Q, state, action, reward, next_state, terminated, t, alpha,
          beta=0.01, average_reward=number(), restart=number()):
    target = reward - average_reward + (restart if terminated else Q[next_state].max())
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
    average_reward += beta * delta
    if t == 0:
        restart += alpha * (Q[state].max() - restart)
