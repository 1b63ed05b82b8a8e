"""Path loss, fading and SINR as pure array functions."""
