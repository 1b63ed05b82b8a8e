"""A long watch: spares on the ground, and aircraft that relieve one another at their posts."""
