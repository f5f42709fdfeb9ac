"""The right-hand column: the last update, a chosen state, the buckets, and the grid editor."""
