"""A surface fire that spreads over a site. It knows no mission and no aircraft."""
