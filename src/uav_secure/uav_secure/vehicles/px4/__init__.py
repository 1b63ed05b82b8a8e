"""PX4 as the autopilot: starting it, commanding it, and giving it our world's sensors."""
