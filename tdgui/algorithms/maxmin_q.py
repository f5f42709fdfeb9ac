"""Q is the least of several estimates, which offsets the bias of the maximum. Lan, Pan, Fyshe and White, 2020."""

from tdgui import tables

NAME = "Maxmin Q-learning"
CONVERGES_TO = "optimal"
TABULAR = True


def learn(Q, state, action, reward, next_state, terminated, alpha, gamma, rng, estimates=4, Qs=tables("estimates")):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    chosen = Qs[rng.integers(estimates)]
    delta = target - chosen[state, action]
    chosen[state, action] += alpha * delta
    least = chosen[state, action]
    for i in range(estimates):
        least = min(least, Qs[i][state, action])
    Q[state, action] = least
