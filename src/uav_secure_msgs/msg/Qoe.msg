# The score of one slot.
std_msgs/Header header
uint32 slot
float64 qoe
# For each fire place: the time to send its slowest frame, or 0 if it is not streamed.
float64[] frame_times_s
# For each UE; 0 unless it streams.
float64[] rates_bps
float64[] bitrates_bps
