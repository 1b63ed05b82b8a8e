"""From the truth to what the crew believes."""
