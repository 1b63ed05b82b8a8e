# What a guard says of its vehicle in a mission with relief. Published with its status, and on any change.
std_msgs/Header header
string phase
# As shares of a full battery: what is left, and what its way home and its landing would take.
float64 battery_fraction
float64 home_fraction
# Whether it may fly again after a landing.
bool reusable
# Whether it stands by with nothing against a take-off.
bool launchable
# Whether it has also been asked to take off, so that its autopilot may arm.
bool launching
