# The radio links at the end of a slot.
std_msgs/Header header
uint32 slot
Link[] links
