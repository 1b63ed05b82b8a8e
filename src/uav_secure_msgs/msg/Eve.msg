geometry_msgs/Point position
geometry_msgs/Vector3 velocity
# Antenna gain less wall loss.
float64 gain_db
