"""Tasks as a learner sees them: `reset` and `step` on integer states. `catalogue.make_world` builds one.

Start with `world.py`, which is what the rest of tdgui reads, and `task.py`, which describes a task. There are three
kinds of world:

- one that samples a transition table (`model`, `tabular`, `sampling`), which may come from `grids/` or `mdp/`;
- one that runs plain functions (`functional/`);
- one that calls a Python environment (`python_envs/`).

`known/` describes each built-in task. `spaces`, `rows`, `columns` and `buckets` give a task's table its shape.
"""

import os

# pygame only draws into arrays. Left alone, SDL would open a display and swallow SIGTERM.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
