"""The Study tab: a form that designs a study, and its results as they arrive."""
