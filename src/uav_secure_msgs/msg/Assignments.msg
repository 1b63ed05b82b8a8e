# The base station's orders for the running slot, one for each UE in turn.
std_msgs/Header header
uint32 slot
Assignment[] ues
