# The faults that put something on the map, from the node that places it. Sent when they change.
std_msgs/Header header
FaultState[] states
