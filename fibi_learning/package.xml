<?xml version="1.0"?>
<package format="3">
  <name>fibi_learning</name>
  <version>0.1.0</version>
  <description>Trains and exports Fibi's models.</description>
  <maintainer email="maintainers@fibi.invalid">Fibi maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>fibi_control</exec_depend>
  <exec_depend>fibi_core</exec_depend>
  <exec_depend>fibi_perception</exec_depend>
  <exec_depend>fibi_sim</exec_depend>
  <exec_depend>python3-filterpy-pip</exec_depend>
  <exec_depend>python3-gymnasium-pip</exec_depend>
  <exec_depend>python3-huggingface-hub-pip</exec_depend>
  <exec_depend>python3-joblib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-onnxruntime-pip</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-protobuf</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-stable-baselines3-pip</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-pytorch-pip</exec_depend>
  <exec_depend>python3-transformers-pip</exec_depend>
  <!-- onnx and safetensors have no rosdep keys. See docs/install.md. -->

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
