"""UAV missions in which the radio link is the point."""
