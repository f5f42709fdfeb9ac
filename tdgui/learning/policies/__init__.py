"""How actions are chosen: ε-greedy, softmax, UCB, a fixed table or a user's function, on or off policy."""
