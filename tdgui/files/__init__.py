"""Run files and Q-table formats, to and from plain data. Reading a file never runs code."""
