# A radio's power setpoint. A radio whose setpoint is stale must fall silent.
std_msgs/Header header
bool transmitting
float64 power_dbm
