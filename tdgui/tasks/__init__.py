"""The tasks that are plain functions, one file each. Nothing imports them: they are read as a user's file is."""
