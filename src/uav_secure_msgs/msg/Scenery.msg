# Where to show the mission's props (people, fires): x, y, z of each in turn, NaN while hidden.
std_msgs/Header header
float64[] positions_m
