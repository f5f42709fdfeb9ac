"""Recomputing Sutton and Barto's results into a folder. Each result is a lesson file in `resources/book/`."""
