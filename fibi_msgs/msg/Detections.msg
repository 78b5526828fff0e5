# The stamp is the frame's.
std_msgs/Header header
Detection[] found
