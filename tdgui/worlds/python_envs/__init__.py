"""Any Python environment with `reset` and `step`, run from the compiled loop.

- Making one: `loading` goes from a name to an environment, and `scripts` finds the one in a user's file.
- Looking at it: `objects` unwraps it, `declared` finds its spaces, and `trial` plays it at random.
- Calling it: `adapter` evens out the ways that people write them, `answers` turns the results into numbers, and
  `bridge` is the world, which the loop reaches through `callback`.
- Repeating it: `generators` seeds its randomness, `copying` copies it, and `origin` keeps it as it was given.
- Solving it: `trust` decides whether its table `P` is believed.
"""
