# What a vehicle's PX4 link knows of its autopilot. Published at every tick.
std_msgs/Header header
# checking, ready, arming, flying, released or disarmed
string control
# What pre-flight waits for, or why we let go.
string reason
# PX4's flight mode, such as offboard or return_to_launch.
string mode
# Of an autopilot that we did not start; else 0.
uint8 system_id
# Since the estimate last changed; infinite before the first.
float64 age_s
# In `map`: position, quaternion (w, x, y, z), velocity and angular velocity.
float64[] estimate
# NaN if the autopilot does not say.
float64 battery_fraction
