# Where the frame `odom` lies in the frame `map`.

std_msgs/Header header
float64 x_m
float64 y_m
float64 yaw_rad

# The standard deviation of the blimp's position, relative to the map around it.
float64 error_m

# Whether the blimp has yet to find itself in a saved map.
bool lost

Place[] places

# When this frame `map` began, on the header's clock. A new one begins at each take-off, and when
# the blimp finds itself in a saved map. A position in one means nothing in another.
float64 frame_began_s
