"""What a plot shows, as data. The window draws it with pyqtgraph, and `figures` writes it to files."""
