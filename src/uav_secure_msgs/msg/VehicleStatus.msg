# Published by a guard once a second and whenever the phase changes.
std_msgs/Header header
# checking, grounded, swap, standby, takeoff, transit, ready, mission, hold, return, land, landed,
# crashed, released or lost
string phase
# What its pre-flight checks wait for, or why it left the mission.
string reason
float64 battery_fraction
# Whether a failsafe, such as wind or a low battery, is bringing it home. It cannot then be held.
bool recalled
