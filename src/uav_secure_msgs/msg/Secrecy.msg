# The score of one slot, in bit/s/Hz.
std_msgs/Header header
uint32 slot
float64 secrecy
float64 bob_rate
float64 eve_rate
