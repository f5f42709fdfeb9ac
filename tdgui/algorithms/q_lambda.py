"""Q-learning with traces, which are cut at each exploring action. Sutton and Barto, section 12.10."""

NAME = "Watkins's Q(λ)"
CONVERGES_TO = "optimal"
FORM_OF = ["q-learning"]


def learn(Q, e, state, action, reward, next_state, terminated, alphas, gamma, lambda_):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    delta = target - Q[state, action]
    if Q[state, action] < Q[state].max():
        e.fill(0)  # what follows an exploring action says nothing about the greedy policy
    e.mark(state, action)  # accumulating, replacing or clearing, as the `trace` setting says
    Q += alphas * delta * e
    e *= gamma * lambda_
