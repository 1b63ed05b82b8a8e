"""From a user's map to a site."""
