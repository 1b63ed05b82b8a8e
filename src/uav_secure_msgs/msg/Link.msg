string transmitter
string receiver
float64 loss_db
# Minus infinity when the transmitter is silent or sends only noise.
float64 sinr_db
float64 rate_bps_per_hz
# What it can carry, given its share of the band.
float64 rate_bps
