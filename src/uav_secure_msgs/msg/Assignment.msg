int32 NONE=-1

# The fire's place and the region round it (0 north, 1 west, 2 south, 3 east), or NONE.
int32 place
int32 region
geometry_msgs/Point goal
geometry_msgs/Point look_at
# A bitrate of 0 means not to stream.
float64 bitrate_bps
float64 power_dbm
