"""Planners and learned policies. They act on the belief, a `View`."""
