"""What each command does. `uav_secure.api` is their public face."""
