# A vacuum that runs Valetudo, with the identifier `robot`, cleans two rooms in turn.
#   gda run valetudo.yaml --broker mqtt://localhost:1883 --until-done
name: vacuum

objects:
  room: [kitchen, hallway, bathroom]
  activity: [docked, idle, cleaning, returning, paused, moving, manual_control, error]

variables:
  status: {value: activity}
  battery: {value: number}
  bin-fitted: {}
  cleaned: {args: [room], internal: true}

actions:
  clean:
    params: {room: room}
    pre: [status = docked or status = idle, battery >= 30, bin-fitted]
    effects: [cleaned $room, status = docked]
    timeout: 1h
  go-home:
    pre: [status != docked]
    effects: [status = docked]
    repeatable: true
    timeout: 10min

initial: [status = docked, battery = 100, bin-fitted]     # for `gda plan` and the simulator

goals:
  downstairs: {achieve: [cleaned kitchen, cleaned hallway]}

mqtt:
  devices:
    vacuum:
      names: {hallway: 16, bathroom: 18, kitchen: 20}     # from valetudo/robot/MapData/segments
      availability: valetudo/robot/$$state                # Homie's `$state`: ready, lost, ...
      facts:
        - {fact: status, topic: valetudo/robot/StatusStateAttribute/status}
        - {fact: battery, topic: valetudo/robot/BatteryStateAttribute/level}
        - {fact: bin-fitted, topic: valetudo/robot/AttachmentStateAttribute/dustbin}
      actions:
        clean:
          topic: valetudo/robot/MapSegmentationCapability/clean/set
          payload: '{"segment_ids": ["$room"], "iterations": 1, "customOrder": true}'
          busy: [status = cleaning or status = returning]
          until: [status = docked]
          fails: [status = error]
          cancel:
            topic: valetudo/robot/BasicControlCapability/operation/set
            payload: STOP
            until: [status = idle or status = docked]
        go-home:
          topic: valetudo/robot/BasicControlCapability/operation/set
          payload: HOME
          fails: [status = error]
