# Zigbee2MQTT: lamps follow motion, a button dims them, and a leak closes the water valve.
#   gda run zigbee2mqtt.yaml --broker mqtt://localhost:1883
name: flat

objects:
  room: [hall, study]

variables:
  lit: {args: [room]}
  level: {args: [room], value: number, tolerance: 1}    # per cent
  occupied: {args: [room]}
  pressed: {}
  leak: {}
  water-on: {}

actions:
  light: {params: {room: room}, effects: [lit $room], repeatable: true, timeout: 10s}
  darken: {params: {room: room}, effects: [not lit $room], repeatable: true, timeout: 10s}
  dim:
    params: {room: room, percent: number}
    effects: [lit $room, level $room = $percent]
    repeatable: true
    timeout: 10s
  shut-water: {effects: [not water-on], repeatable: true, timeout: 30s}

rules:
  welcome: {when: [occupied $room], goal: {achieve: [lit $room]}}
  save-power: {when: [not occupied $room], goal: {achieve: [not lit $room]}}
  evening: {when: [pressed], goal: {task: dim study 30}}
  flood: {when: [leak], goal: {achieve: [not water-on], priority: 10}}

mqtt:
  devices:
    lamps:
      names: {hall: hall/ceiling light, study: Desk Lamp}     # their friendly names
      availability: [zigbee2mqtt/bridge/state, zigbee2mqtt/$room/availability]
      facts:
        - fact: lit $room
          topic: zigbee2mqtt/$room
          path: state
          get: {topic: zigbee2mqtt/$room/get, payload: '{"state": ""}'}
        - {fact: level $room, topic: zigbee2mqtt/$room, path: brightness, scale: 0.3937}
      actions:                                  # each is done when its effects are reported
        light: {topic: zigbee2mqtt/$room/set, payload: '{"state": "ON"}'}
        darken: {topic: zigbee2mqtt/$room/set, payload: '{"state": "OFF"}'}
        dim:
          let: {brightness: round $percent * 2.54}
          topic: zigbee2mqtt/$room/set
          payload: '{"state": "ON", "brightness": $brightness}'
    sensors:                                    # they sleep, so they have no `get`
      availability: zigbee2mqtt/bridge/state
      facts:
        - {fact: occupied $room, topic: "zigbee2mqtt/${room}_motion", path: occupancy}
        - {fact: leak, topic: zigbee2mqtt/leak_sensor, path: water_leak}
        - fact: pressed
          topic: zigbee2mqtt/button
          path: action
          map: {single: true}
          otherwise: false
          lasts: 1s
    valve:
      availability: [zigbee2mqtt/bridge/state, zigbee2mqtt/valve/availability]
      facts:
        - fact: water-on
          topic: zigbee2mqtt/valve
          path: state
          get: {topic: zigbee2mqtt/valve/get, payload: {state: ""}}
      actions:
        shut-water: {topic: zigbee2mqtt/valve/set, payload: {state: OFF}}
