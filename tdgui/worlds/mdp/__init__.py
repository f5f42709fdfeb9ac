"""An MDP given as data. `text` reads a CSV file, and `arrays` reads Gymnasium's `P` or `(T, R)`.

Both give `transitions`, which are checked and become a model. `storing` keeps them in the settings, as text.
"""
