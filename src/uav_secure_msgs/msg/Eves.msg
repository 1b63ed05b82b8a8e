std_msgs/Header header
Eve[] eves
