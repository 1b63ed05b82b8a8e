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
# For each vehicle: its phase, as mission control takes it to be.
string[] vehicle_phases
# For each vehicle: the operator's last order (hold, resume, return or land), and how many it has had.
# Both are empty until the first order.
string[] orders
uint32[] order_counts
# Before take-off: what it still waits for. /mission/start is refused while a vehicle is named.
string[] waiting_for
# A checksum of the scenario, by which a companion computer knows that it flies the same one.
uint32 scenario_crc
