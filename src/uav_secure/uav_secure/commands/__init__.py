"""`uav-secure VERB` does its work in `VERB.py`. `uav_secure.api` is the public face."""
