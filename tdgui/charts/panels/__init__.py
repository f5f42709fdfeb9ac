"""A lesson's own figure: a sheet of panels, each from the study, from a run or from dynamic programming.

`sheet.py` turns the panels into pictures, and `drawing.py` sets those on a page.
"""
