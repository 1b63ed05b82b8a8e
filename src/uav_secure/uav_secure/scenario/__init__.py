"""Scenario files: the keys that all missions share, and how a file is read."""
