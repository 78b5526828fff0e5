<?xml version="1.0"?>
<package format="3">
  <name>fibi_sensors</name>
  <version>0.1.0</version>
  <description>Fibi's camera, sonar, IMU and battery drivers.</description>
  <maintainer email="maintainers@fibi.invalid">Fibi maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>fibi_core</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pigpio</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <!-- picamera2 comes with Raspberry Pi OS, and has no rosdep key. -->

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
