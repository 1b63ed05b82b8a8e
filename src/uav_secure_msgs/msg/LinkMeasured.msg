# One reading of a real radio link: from this vehicle to Bob, or to the base station.
# Stamp it with the flight's /clock, or leave the stamp at zero and it counts from when it arrives.
std_msgs/Header header
# What the vehicle's radio sent with.
float64 tx_power_dbm
# What the far end received. For a lost packet, give the receiver's sensitivity.
float64 rx_power_dbm
