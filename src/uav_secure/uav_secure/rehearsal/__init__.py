"""`rehearse`: many episodes with faults, against the requirements."""
