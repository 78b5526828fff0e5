<?xml version="1.0"?>
<package format="3">
  <name>fibi_perception</name>
  <version>0.1.0</version>
  <description>Fibi's sight: collisions, people, targets and depth, with the shipped models.</description>
  <maintainer email="maintainers@fibi.invalid">Fibi maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>fibi_core</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <!-- Only `fibi adapt` needs onnx, which has no rosdep key. -->

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
