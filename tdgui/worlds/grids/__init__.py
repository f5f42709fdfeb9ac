"""Grid worlds. `text` reads a map, `grid_map` holds and edits it, and `model` turns it into a transition table.

`boards` lets Gymnasium's lake and cliff be edited as maps too.
"""
