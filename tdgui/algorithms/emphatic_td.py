"""Off-policy TD(0) that stresses the states to which the target policy leads. Sutton and Barto, section 11.8.

That keeps it stable with features, on average. The emphasis M can be large, so α has to be small.
"""

from tdgui import number

NAME = "Emphatic TD(0)"


def learn(V, state, reward, next_state, terminated, rho, t, alpha, gamma, interest=1.0, carried=number()):
    M = interest if t == 0 else interest + carried
    target = reward if terminated else reward + gamma * V[next_state]
    delta = target - V[state]
    V[state] += alpha * M * rho * delta
    carried = gamma * rho * M
