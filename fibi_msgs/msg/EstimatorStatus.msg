# How far `odom` can be trusted, and whether the blimp obeys its motors.

std_msgs/Header header

# The time since the last echo from below that may have been true.
float64 echo_age_s

# True while the gondola is on a surface that the down sonar saw coming.
bool touchdown

# True while the down sonar's range is too steady to trust. The supervisor dips, to test it.
bool wants_dip

# The failsafes that the estimator calls for, and the particulars of each, in words.
string[] faults
string[] reasons
