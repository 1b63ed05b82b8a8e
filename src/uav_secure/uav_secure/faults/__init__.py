"""Faults: when they act and what they do, for the batched simulator and for a flight alike."""
