"""The settings panel, made from the settings model, and the list of runs."""
