# What a mission with relief asks of each vehicle, in the order of the scenario. Published at every tick.
std_msgs/Header header
# fly, rest (stay down, or go home as relieved) or fresh (its battery has been changed)
string[] duties
# The index of the vehicle that receives the streams, or -1 if none does.
int32 receiver
# Where each vehicle that can be the receiver is to fly: x, y and z in `map`, one after another.
float64[] goals_m
