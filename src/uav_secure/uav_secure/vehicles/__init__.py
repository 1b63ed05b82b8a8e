"""A vehicle is a world, which moves it, and an autopilot, which works its rotors."""
