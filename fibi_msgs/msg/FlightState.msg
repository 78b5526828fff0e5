std_msgs/Header header

# idle, teleop, explore, follow, approach or land.
string mode

# Who is in command: manual, pilot, supervisor (hovering or landing) or nobody (motors off).
string commander

# The failsafe in force and its reason in words. Both are empty when there is none.
string failsafe
string reason

# Why a command was lately ignored or changed, in words. Empty when none was.
string notice
