"""The Code view: the running algorithm's source, to read, edit and check."""
