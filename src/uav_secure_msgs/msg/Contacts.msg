# What each vehicle touches in a simulated world, in the order of /traffic. Published on change.
uint8 NONE=0
# On the ground, and it came down gently.
uint8 RESTING=1
uint8 GROUND=2
uint8 OBSTACLE=3
uint8 VEHICLE=4

std_msgs/Header header
uint8[] contacts
