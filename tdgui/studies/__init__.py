"""Many runs: grids of settings, seeds and statistics."""

from tdgui.studies.folder import load_study
from tdgui.studies.runner import study

__all__ = ["load_study", "study"]
