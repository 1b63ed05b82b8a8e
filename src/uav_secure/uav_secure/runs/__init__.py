"""The run folder: scores, summary, recording and report."""
