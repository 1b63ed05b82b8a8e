"""Vehicle model, energy, safety filter and flight phases. Nothing here does I/O."""
