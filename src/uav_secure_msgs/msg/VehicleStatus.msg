# Published by a guard once a second and whenever the phase changes.
std_msgs/Header header
# grounded, takeoff, transit, ready, mission, hold, return, land, landed or released
string phase
# Why the vehicle left the mission, if it did.
string reason
float64 battery_fraction
