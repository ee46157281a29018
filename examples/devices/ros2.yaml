# A ROS 2 robot behind mqtt_client, with the topics that ros2-bridge.yaml passes on as primitives.
# A node of yours drives to the place named on /go_to, stops at a message on /halt, and publishes
# /place, /moving and /battery.
#   gda run ros2.yaml --broker mqtt://localhost:1883 --until-done
name: rover

objects:
  place: [dock, gate, shed, between]

variables:
  position: {value: place}
  moving: {}
  battery: {value: number, deadband: 1, max_age: 30s}
  seen: {args: [place], internal: true}

actions:
  drive:
    params: {to: place}
    pre: [battery > 20 or $to = dock, position != $to, $to != between]
    effects: [position = $to]
    timeout: 5min
  photograph:
    params: {here: place}
    pre: [position = $here]
    effects: [seen $here]
    repeatable: true
    timeout: 10s

rules:
  low-battery: {when: [battery <= 20], goal: {achieve: [position = dock], priority: 10}}

initial: [position = dock, battery = 100]

goals:
  patrol: {achieve: [seen gate, seen shed, position = dock]}

mqtt:
  devices:
    rover:
      availability: rover/bridge                # the bridge's last will; see ros2-bridge.yaml
      facts:
        - {fact: position, topic: rover/place, otherwise: between}
        - {fact: moving, topic: rover/moving}
        - {fact: battery, topic: rover/battery, scale: 100}     # ROS gives it from 0 to 1
      actions:
        drive:
          topic: rover/go_to
          payload: $to
          until: [position = $to, not moving]
          cancel: {topic: rover/halt, payload: true, until: [not moving]}
        photograph:
          topic: rover/camera/trigger
          payload: $here
          reply: {topic: rover/camera/saved, match: $here}
