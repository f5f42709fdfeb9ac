"""The compiled core: one loop that joins a task and an algorithm.

`algorithm` reads what a function asks for, and `parameters` lists what it can ask for. `structures/` are those things,
and `policies/` choose the actions. `loop/` runs it all, `learners` holds the arrays and calls the loop, and
`explaining/` explains one step.
"""
