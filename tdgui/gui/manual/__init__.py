"""The manual, as the Help menu shows it."""
