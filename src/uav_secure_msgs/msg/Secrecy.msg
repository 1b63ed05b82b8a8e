# The score of one slot, in bit/s/Hz.
std_msgs/Header header
uint32 slot
float64 secrecy
float64 bob_rate
float64 eve_rate
# What Alice sent as secret, or zero. The slot has leaked if `secrecy` is less.
float64 secret_rate
# Which Bob's turn it was, by his place in the scenario's list.
uint32 served
