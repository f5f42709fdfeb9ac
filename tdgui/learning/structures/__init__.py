"""What an algorithm is given: tables, traces, the episode so far, a learned model and a queue.

Each is written once, and works both in compiled code and in Python. `linear` is how the first two look with features.
"""
