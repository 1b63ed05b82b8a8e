"""The truth, which scores use and no policy may import."""
