"""The Plan tab: dynamic programming on the current run's task."""
