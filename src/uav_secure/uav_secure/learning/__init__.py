"""Learners and the policy file. Nothing here knows a mission."""
