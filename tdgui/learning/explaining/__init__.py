"""Explaining a step. The loop pauses before it learns, and the interpreter tries the update on stand-ins.

So the loop has no code for explaining, and what is learned never depends on who is watching. `witness` watches the
trial, `updates` finds the update in it, and `step` is the result.
"""
