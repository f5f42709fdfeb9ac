"""Dynamic programming on a task's model: Q*, the true return of a policy, and a learner's distance from them.

`solving` finds a task's `Solution` (`truth`), by value iteration (`values`) or for the average reward (`gain`).
`evaluation` scores a policy, exactly by `returns` where it can. `planning` does the book's sweeps a backup at a time.
`bellman` has the backups that solving and planning share.
"""
