# Where several vehicles are at one tick, in `map`. Vectors are x, y, z for each name in turn.
std_msgs/Header header
string[] names
float64[] positions_m
float64[] velocities_mps
# How old each vehicle's estimate is. Empty when all are of this tick.
float64[] ages_s
