# Full-height cylinders that no vehicle may enter: x, y and radius of each in turn.
std_msgs/Header header
float64[] zones_m
