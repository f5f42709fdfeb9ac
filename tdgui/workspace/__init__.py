"""The runs of a window, and all that its commands do to them. Nothing here needs Qt.

`run_list` holds the runs, each as a `LiveRun`. Those that the window shows are "on stage", and one of them is the
current run. `workspace` has the commands that move them, mostly by setting a `Goal`. The window sees only `Frame`s.
"""
