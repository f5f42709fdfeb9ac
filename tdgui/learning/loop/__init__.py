"""The loop. `passes` are the parts of a step, which `single` calls for one run and `lanes` for many.

`state` and `agent` are what they work on. `program` joins them to a task and an algorithm, and compiles the whole.
"""
