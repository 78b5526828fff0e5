rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 4004428288
  files:
  - duration:
      nanoseconds: 4004428288
    message_count: 510
    path: bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1799098071696973056
  message_count: 510
  relative_file_paths:
  - bag_0.mcap
  ros_distro: jazzy
  starting_time:
    nanoseconds_since_epoch: 1799098071696973056
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 65
    topic_metadata:
      name: /diagnostics
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
      type_description_hash: ''
  - message_count: 10
    topic_metadata:
      name: /parameter_events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: rcl_interfaces/msg/ParameterEvent
      type_description_hash: ''
  - message_count: 80
    topic_metadata:
      name: /imu/data_raw
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/Imu
      type_description_hash: ''
  - message_count: 80
    topic_metadata:
      name: /sim/ground_truth
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: ''
  - message_count: 40
    topic_metadata:
      name: /estimator_status
      offered_qos_profiles: ''
      serialization_format: cdr
      type: fibi_msgs/msg/EstimatorStatus
      type_description_hash: ''
  - message_count: 10
    topic_metadata:
      name: /sim/score
      offered_qos_profiles: ''
      serialization_format: cdr
      type: fibi_msgs/msg/Score
      type_description_hash: ''
  - message_count: 1
    topic_metadata:
      name: /sim/map
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/OccupancyGrid
      type_description_hash: ''
  - message_count: 34
    topic_metadata:
      name: /setpoint
      offered_qos_profiles: ''
      serialization_format: cdr
      type: fibi_msgs/msg/Setpoint
      type_description_hash: ''
  - message_count: 12
    topic_metadata:
      name: /flight_state
      offered_qos_profiles: ''
      serialization_format: cdr
      type: fibi_msgs/msg/FlightState
      type_description_hash: ''
  - message_count: 34
    topic_metadata:
      name: /thrust
      offered_qos_profiles: ''
      serialization_format: cdr
      type: fibi_msgs/msg/Thrust
      type_description_hash: ''
  - message_count: 28
    topic_metadata:
      name: /sonar/front
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/Range
      type_description_hash: ''
  - message_count: 28
    topic_metadata:
      name: /sonar/down
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/Range
      type_description_hash: ''
  - message_count: 19
    topic_metadata:
      name: /camera/camera_info
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CameraInfo
      type_description_hash: ''
  - message_count: 19
    topic_metadata:
      name: /camera/image_raw/compressed
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: ''
  - message_count: 11
    topic_metadata:
      name: /collision
      offered_qos_profiles: ''
      serialization_format: cdr
      type: fibi_msgs/msg/CollisionPrediction
      type_description_hash: ''
  - message_count: 25
    topic_metadata:
      name: /odom
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: ''
  - message_count: 4
    topic_metadata:
      name: /landmarks
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/PointCloud2
      type_description_hash: ''
  - message_count: 4
    topic_metadata:
      name: /pilot/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: fibi_msgs/msg/PilotCommand
      type_description_hash: ''
  - message_count: 1
    topic_metadata:
      name: /map
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/OccupancyGrid
      type_description_hash: ''
  - message_count: 2
    topic_metadata:
      name: /map_fix
      offered_qos_profiles: ''
      serialization_format: cdr
      type: fibi_msgs/msg/MapFix
      type_description_hash: ''
  - message_count: 3
    topic_metadata:
      name: /ground_velocity
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/TwistWithCovarianceStamped
      type_description_hash: ''
  version: 8
