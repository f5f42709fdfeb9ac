"""Checking a folder of a class's work.

`grading` starts a process, the `supervisor`, which solves the task and then hands the `submissions` to processes of
their own. Those apply the `assignment`, and each submission gets one of the `grades`.
"""
