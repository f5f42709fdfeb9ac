"""Q-learning that also replays remembered transitions after each real one. Sutton and Barto, section 8.2."""

NAME = "Dyna-Q"
CONVERGES_TO = "optimal"
FORM_OF = ["q-learning"]


def learn(Q, N, model, state, action, reward, next_state, terminated, alpha, alphas, gamma, planning_steps):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
    for _ in range(planning_steps):
        s, a, r, s2, ended = model.sample()
        target = r if ended else r + gamma * Q[s2].max()
        Q[s, a] += alphas.at(N[s, a]) * (target - Q[s, a])
