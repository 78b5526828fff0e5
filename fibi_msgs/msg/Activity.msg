# What a node is doing.

std_msgs/Header header
string text

# What it is doing that to: left, top, right and bottom, as shares of the picture. Or empty.
float64[] box
