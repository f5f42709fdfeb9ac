"""The compiled core. `loop` is the one loop; `learners` holds its arrays and calls it."""
