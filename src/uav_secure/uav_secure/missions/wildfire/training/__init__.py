"""The tasks and rewards from which policies learn."""
