"""The compiled core: one loop that joins a task and an algorithm.

`algorithm` reads what a function asks for. `parameters` lists what it can ask for, and `table`, `traces`, `episode` and
`model` are those things. `loop` runs it, `learners` holds the arrays and calls the loop, and `step` explains one step.
"""
