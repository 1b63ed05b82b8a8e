"""The operator's console: its server, its page, its video and the replay of a recording."""
