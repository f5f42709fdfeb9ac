"""What compiled code stands on: numba's decorators as tdgui uses them, and the random generator."""
