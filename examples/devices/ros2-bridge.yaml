# Parameters for the mqtt_client node that goes with ros2.yaml. This is a ROS file, not a gda one.
/**/*:
  ros__parameters:
    broker: {host: localhost, port: 1883}
    client:
      last_will: {topic: rover/bridge, message: offline}
    bridge:
      ros2mqtt:
        ros_topics: [/place, /moving, /battery, /camera/saved]
        /place: {mqtt_topic: rover/place, primitive: true}
        /moving: {mqtt_topic: rover/moving, primitive: true}
        /battery: {mqtt_topic: rover/battery, primitive: true}
        /camera/saved: {mqtt_topic: rover/camera/saved, primitive: true}
      mqtt2ros:
        mqtt_topics: [rover/go_to, rover/halt, rover/camera/trigger]
        rover/go_to: {ros_topic: /go_to, primitive: true, ros_type: std_msgs/msg/String}
        rover/halt: {ros_topic: /halt, primitive: true, ros_type: std_msgs/msg/Bool}
        rover/camera/trigger:
          {ros_topic: /camera/trigger, primitive: true, ros_type: std_msgs/msg/String}
