"""A plain, dense learner written from Sutton and Barto's boxes. It shares no code with tdgui.

It is told each transition that the engine took, and must arrive at the same table.
"""

import math

import numpy as np


def scheduled(schedule, episode, visits):
    if not isinstance(schedule, dict):
        return schedule
    if schedule["kind"] == "visits":
        return (schedule["n0"] / (schedule["n0"] + visits)) ** schedule["power"]
    start, end = schedule["start"], schedule["end"]
    if schedule["kind"] == "linear":
        return start + (end - start) * min(episode / schedule["episodes"], 1)
    if schedule["kind"] == "exponential":
        return end + (start - end) * math.exp(-schedule["rate"] * episode)
    return max(end, start * schedule["factor"] ** episode)


class Reference:
    def __init__(self, settings, shape, allowed=None):
        self.s, self.predicting = settings, settings["policy"] is not None
        shape = (shape[0], 1) if self.predicting else shape
        self.allowed = np.ones(shape, bool) if allowed is None or self.predicting else allowed
        self.q = np.full(shape, settings["initial_q"])
        self.pair = [self.q.copy(), self.q.copy()]
        self.pair_updates = np.zeros((2, *shape))
        self.visits, self.updates, self.e = np.zeros(shape), np.zeros(shape), np.zeros(shape)
        self.episode, self.history, self.q_old = 0, [], 0.0

    def greedy(self, row, state):
        best = self.allowed[state] & (row == row[self.allowed[state]].max())
        return best / best.sum()

    def policy(self, row, state):
        allowed, visits = self.allowed[state], self.visits[state]
        if self.s["exploration"] == "softmax":
            tau = scheduled(self.s["temperature"], self.episode, visits.sum())
            weights = np.exp(np.where(allowed, row - row[allowed].max(), -np.inf) / tau)
            return weights / weights.sum()
        if self.s["exploration"] == "ucb":
            bonus = [self.s["ucb_c"] * math.sqrt(math.log(visits.sum()) / n) if n else math.inf for n in visits]
            return self.greedy(np.where(allowed, row, 0) + bonus, state)
        epsilon = scheduled(self.s["epsilon"], self.episode, visits.sum())
        return epsilon * allowed / allowed.sum() + (1 - epsilon) * self.greedy(row, state)

    def alpha(self, earlier_visits):
        return scheduled(self.s["alpha"], self.episode, earlier_visits)

    def worth(self, step):
        row = self.q[step.next_state]
        if step.terminated:
            return 0.0
        if self.predicting:
            return row[0]
        if self.s["algorithm"] == "sarsa":
            return row[step.next_action]
        if self.s["algorithm"] == "q-learning":
            return row[self.allowed[step.next_state]].max()
        return self.policy(step.next_values, step.next_state) @ row

    def learn(self, step):
        s, a = step.state, 0 if self.predicting else step.action
        self.history.append((s, a, step.reward, self.visits[s, a]))
        self.visits[s, a] += 1
        ended = step.terminated or step.truncated
        if self.s["algorithm"] == "monte-carlo":
            self.monte_carlo(step, ended)
        elif self.s["algorithm"] == "double-q":
            self.double(step, s, a)
        elif self.s["lambda"]:
            self.traces(step, s, a)
        else:
            self.n_step(step, ended)
        if ended:
            self.episode, self.history, self.q_old = self.episode + 1, [], 0.0
            self.e[:] = 0

    def traces(self, step, s, a):
        gamma, kind, e = self.s["gamma"], self.s["trace"], self.e
        q, worth = self.q[s, a], self.worth(step)
        delta, alpha = step.reward + gamma * worth - q, self.alpha(np.maximum(self.visits - 1, 0))
        if self.s["algorithm"] == "q-learning" and not self.predicting and step.values[a] < step.values.max():
            e[:] = 0
        if kind == "dutch":  # section 12.7, with one-hot features
            x = np.zeros_like(e)
            x[s, a] = 1
            e[:] = gamma * self.s["lambda"] * e + (1 - alpha * gamma * self.s["lambda"] * e[s, a]) * x
            self.q += alpha * (delta + q - self.q_old) * e - alpha * (q - self.q_old) * x
            self.q_old = worth
            return
        if kind == "clearing":
            e[s] = 0
        e[s, a] = e[s, a] + 1 if kind == "accumulating" else 1
        self.q += alpha * delta * e
        e *= gamma * self.s["lambda"]

    def n_step(self, step, ended):
        n, gamma, last, worth = self.s["n_step"], self.s["gamma"], len(self.history) - 1, self.worth(step)
        for tau in range(max(last - n + 1, 0), last + 1 if ended else last - n + 2):
            if self.s["algorithm"] == "q-learning" and not self.predicting:  # section 7.5
                g = step.reward + gamma * worth
                for k in range(last, tau, -1):
                    s, a = self.history[k][:2]
                    pi = self.greedy(self.q[s], s)
                    g = self.history[k - 1][2] + gamma * (pi @ self.q[s] - pi[a] * self.q[s, a] + pi[a] * g)
            else:
                g = sum(gamma**i * r for i, (_, _, r, _) in enumerate(self.history[tau:]))
                g += gamma ** (last - tau + 1) * worth
            s, a, _, earlier = self.history[tau]
            self.q[s, a] += self.alpha(earlier) * (g - self.q[s, a])

    def monte_carlo(self, step, ended):
        g = self.worth(step)
        for t in reversed(range(len(self.history) if ended else 0)):
            s, a, r, _ = self.history[t]
            g = r + self.s["gamma"] * g
            if self.s["visit"] == "every" or (s, a) not in [earlier[:2] for earlier in self.history[:t]]:
                self.q[s, a] += self.alpha(self.updates[s, a]) * (g - self.q[s, a])
                self.updates[s, a] += 1

    def double(self, step, s, a):
        """The engine says which table the coin picked. Its bootstrap must be that of one of the tied best."""
        which = ["Q₁", "Q₂"].index(step.table)
        mine, other, updates = self.pair[which], self.pair[1 - which], self.pair_updates[which]
        options = other[step.next_state][self.greedy(mine[step.next_state], step.next_state) > 0]
        targets = step.reward + self.s["gamma"] * options * (not step.terminated)
        mine[s, a] += self.alpha(updates[s, a]) * (targets[np.abs(targets - step.target).argmin()] - mine[s, a])
        updates[s, a] += 1
        self.q = (mine + other) / 2
