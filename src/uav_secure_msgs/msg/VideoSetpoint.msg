std_msgs/Header header
# As in the UE's Assignment.
int32 place
int32 region
# 0 while it does not stream.
float64 bitrate_bps
