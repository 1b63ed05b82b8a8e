"""Learning a channel from flight logs, and checking it against another flight."""
