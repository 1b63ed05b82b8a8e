"""The uav-secure command."""
