"""A task as plain functions: `reset` and `step` on a state that is a number or a tuple of numbers.

`reading` finds what a file declares, and `calling` writes the calls of its functions. Each call works on a *turn*
(see `turns`): one small record that holds the state, the generator and the answer. `dynamics` compiles the calls, and
the `interpreter` runs them as Python. `compiling` chooses between the two, and `world` joins the choice to the loop.
`env` gives the functions Gymnasium's interface.
"""
