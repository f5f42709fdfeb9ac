"""Many runs: grids of settings, seeds and statistics."""

from tdgui.studies.runner import study

__all__ = ["study"]
