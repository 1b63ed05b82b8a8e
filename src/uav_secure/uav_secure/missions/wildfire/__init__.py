"""A flying base station streams video of wildfires from camera UAVs, its UEs."""
