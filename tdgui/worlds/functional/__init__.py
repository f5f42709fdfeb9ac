"""A task as plain functions: `reset` and `step` on a state that is a number or a tuple of numbers.

`reading` finds what a file declares, and `calling` writes the calls of its functions. They work on a `turn`, one small
record that holds the state, the generator and the answer. The same calls run `compiled`, or in the `interpreter`.
`world` joins either to the loop, and `env` gives them Gymnasium's interface.
"""
