"""The runs of a window, and all that its commands do to them. Nothing here needs Qt."""
