"""The critic V judges each action, and the actor's preferences follow. Sutton and Barto, section 13.5.

Q holds the preferences, which are not values. α is the actor's step size, and β the critic's.
"""

from tdgui import number, softmax, state_table

NAME = "Actor-critic"
CONVERGES_TO = None


def choose(Q, state):
    return softmax(Q[state])


def learn(Q, state, action, reward, next_state, terminated, t, alpha, gamma, beta=0.1, V=state_table(), fade=number()):
    fade = 1.0 if t == 0 else gamma * fade  # γ to the power t: the book's I
    target = reward if terminated else reward + gamma * V[next_state]
    delta = target - V[state]
    V[state] += beta * delta
    policy = softmax(Q[state])
    step = alpha * fade * delta
    Q[state, action] += step  # with the loop below, a step along the gradient of ln π(A|S)
    for a in range(len(policy)):
        Q[state, a] -= step * policy[a]
