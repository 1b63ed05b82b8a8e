# Published at every tick.
string PREFLIGHT=preflight
string DEPLOYING=deploying
string RUNNING=running
string RECOVERING=recovering
string FINISHED=finished

std_msgs/Header header
string phase
# The slot that is running. At a boundary it is the one that begins, and slot - 1 is scored.
uint32 slot
bool boundary
# For each vehicle, in the order of the scenario: whether its agent is flying it.
bool[] in_mission
