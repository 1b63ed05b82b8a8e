# The fires that are burning.
std_msgs/Header header
Fire[] fires
