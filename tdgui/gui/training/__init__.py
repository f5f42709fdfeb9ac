"""Training behind the window. A `Worker` thread owns the `Workspace` of runs; the window's `Session` mirrors it."""
