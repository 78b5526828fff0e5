# A person or an object in one camera frame.

string label

# From 0 to 1.
float64 score

# Left, top, right and bottom, as shares of the picture's width and height.
float64[4] box

# Where it is, on the level, from base_link. Left is positive.
float64 bearing_rad
float64 range_m

# The picture's edge cuts it, so its place is less sure.
bool cut

# The yaw, in base_link, along which a person faces. NaN for an object.
float64 facing_rad

# For a person's thighs and then chest: the logs of brightness, of blue over green and of red over
# green. NaN where hidden.
float64[] colours
