"""What the window draws: the world, what the agent has learned, and the plots."""
