"""Tasks as a learner sees them: `reset` and `step` on integer states. `catalogue.make_world` builds one."""

import os

# pygame only draws into arrays. Left alone, SDL would open a display and swallow SIGTERM.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
