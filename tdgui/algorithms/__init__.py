"""The built-in algorithms, one a file. Each is read as a user's file is, so any can be copied out and changed."""
