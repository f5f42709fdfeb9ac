"""Dynamic programming on a task's model: Q*, the true return of a policy, and a learner's distance from them."""
