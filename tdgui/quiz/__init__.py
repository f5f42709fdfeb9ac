"""Updates to work by hand: what a student is given, how an answer is marked, and worksheets."""
