# One row of slots.csv. NaN is an empty cell.
std_msgs/Header header
uint32 slot
string[] columns
float64[] values
