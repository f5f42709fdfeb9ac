"""Plans backwards from where values change, largest errors first. Sutton and Barto, section 8.4."""

from tdgui import last_outcomes, number, priority_queue

NAME = "Prioritized sweeping"
CONVERGES_TO = "optimal"
TABULAR = True


def learn(Q, N, state, action, reward, next_state, terminated, alphas, gamma, planning_steps,
          theta=0.0001, model=last_outcomes(), queue=priority_queue(), updates=number()):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    delta = target - Q[state, action]
    if abs(delta) > theta:
        queue.push(state, action, abs(delta))
    for _ in range(max(planning_steps, 1)):  # every update comes from the queue
        if not queue:
            break
        s, a = queue.pop()
        r, s2, ended = model[s, a]
        target = r if ended else r + gamma * Q[s2].max()
        Q[s, a] += alphas.at(N[s, a]) * (target - Q[s, a])
        updates += 1
        for s0, a0 in model.predecessors(s):
            r, _, _ = model[s0, a0]
            priority = abs(r + gamma * Q[s].max() - Q[s0, a0])
            if priority > theta:
                queue.push(s0, a0, priority)
