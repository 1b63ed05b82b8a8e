geometry_msgs/Point position
geometry_msgs/Vector3 velocity
# Antenna gain less wall loss.
float64 gain_db
# What the console calls her. If it is empty, she is eve0, eve1 and so on by her place in the list.
string name
# She may be anywhere within this distance of that position. Zero for an exact report.
float64 within_m
