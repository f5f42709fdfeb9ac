"""TD whose every error also reaches the states before it, through fading traces. Sutton and Barto, section 12.2."""

NAME = "TD(λ)"
FORM_OF = ["td"]


def learn(V, e, state, reward, next_state, terminated, alphas, gamma, lambda_):
    target = reward if terminated else reward + gamma * V[next_state]
    delta = target - V[state]
    e.mark(state)  # accumulating or replacing, as the `trace` setting says
    V += alphas * delta * e
    e *= gamma * lambda_
