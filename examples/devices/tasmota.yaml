# Tasmota plugs: a heater follows a thermometer, and the kettle is never on beside it.
#   gda run tasmota.yaml --broker mqtt://localhost:1883
name: workshop

objects:
  plug: [heater, kettle]

variables:
  powered: {args: [plug]}
  reachable: {args: [plug]}
  watts: {args: [plug], value: number, deadband: 5}
  cold: {}

actions:
  switch-on:
    params: {plug: plug}
    pre: [forall $other not powered $other]     # one at a time, or the fuse blows
    effects: [powered $plug]
    repeatable: true
    timeout: 10s
  switch-off:
    params: {plug: plug}
    effects: [not powered $plug]
    repeatable: true
    timeout: 10s

rules:
  warm-up: {when: [cold], goal: {achieve: [powered heater]}}
  warm-enough: {when: [not cold], goal: {achieve: [not powered heater]}}

mqtt:
  devices:
    plugs:
      names: {heater: tasmota_3D5E26}           # its Topic was left as it came
      availability: tele/$plug/LWT
      online: reachable $plug
      facts:
        - {fact: powered $plug, topic: stat/$plug/POWER, get: cmnd/$plug/POWER}
        - {fact: powered $plug, topic: tele/$plug/STATE, path: POWER}
        - {fact: watts $plug, topic: tele/$plug/SENSOR, path: ENERGY.Power}
        - fact: watts $plug
          topic: stat/$plug/STATUS10
          path: StatusSNS.ENERGY.Power
          get: {topic: cmnd/$plug/STATUS, payload: 10}
      actions:
        switch-on:
          topic: cmnd/$plug/POWER
          payload: ON
          reply: {topic: stat/$plug/RESULT, match: {POWER: ON}}
          failure: {topic: stat/$plug/RESULT, path: Command}
        switch-off:
          topic: cmnd/$plug/POWER
          payload: OFF
          reply: {topic: stat/$plug/RESULT, match: {POWER: OFF}}
          failure: {topic: stat/$plug/RESULT, path: Command}
    thermometer:
      availability: tele/thermometer/LWT
      facts:
        - fact: cold
          topic: tele/thermometer/SENSOR
          path: DS18B20.Temperature
          below: 17
          hysteresis: 2                         # so it heats up to 19
