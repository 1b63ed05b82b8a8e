string INFO=info
string WARNING=warning
string ERROR=error

std_msgs/Header header
string level
string source
string text
