<?xml version="1.0"?>
<package format="3">
  <name>fibi_core</name>
  <version>0.1.0</version>
  <description>What every Fibi node shares.</description>
  <maintainer email="maintainers@fibi.invalid">Fibi maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>fibi_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pigpio</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <!-- Left out, as a blimp flies without them: mcap to record, rosbags to read bags, and
       ONNX Runtime, for which OpenCV stands in. -->

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
