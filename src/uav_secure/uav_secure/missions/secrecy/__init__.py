"""A transmitter and a friendly jammer keep a link secret from eavesdroppers."""
