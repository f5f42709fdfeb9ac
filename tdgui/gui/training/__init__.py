"""Training behind the window. A `Worker` thread owns the `Desk` of runs; the window's `Session` mirrors it."""
