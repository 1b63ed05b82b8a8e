# What the scenario's faults do at this tick. Arrays follow the order of /traffic.
std_msgs/Header header
string[] active          # the names of the faults that act now
string[] injected        # each fault from /mission/inject, as JSON, with its start
string[] withdrawn       # the name of each fault from /mission/withdraw
float64[] withdrawn_s    # and when it was to end, from the start of slot 0
FaultState[] states      # every fault that is not over
float64[3] wind_mps      # in map
float64[] gps_error_m    # x, y, z for each vehicle: its estimate less the truth
bool[] missed            # it gets none of this slot's messages
float64[] delay_s        # how late it gets them
float64[] battery_share  # what its battery holds, against a sound one
string[] recalls         # why it must go home; empty if it need not
bool backhaul            # whether the control station's backhaul link is up
