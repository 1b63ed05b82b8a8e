# Unique within a flight.
uint32 id
# Below the scenario's max_fires, and kept for as long as the fire burns.
uint32 place
# The centre in x and y; z is the fire's height.
geometry_msgs/Point top
