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
# The estimate's standard deviation: along each horizontal axis, and in height. Infinite once the
# position is lost.
float64 horizontal_error_m
float64 vertical_error_m
# Above sea level, while an autopilot that we did not start is ready on its pad; else NaN.
float64 pad_altitude_m
# The limits that the autopilot's parameters set. Zero until they have been read.
float64 max_speed_mps
float64 climb_mps
float64 descent_mps
# With its link cut, it flies on for coast_s and then brakes at braking_mps2.
float64 coast_s
float64 braking_mps2
