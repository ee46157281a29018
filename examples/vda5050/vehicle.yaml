# The bundled warehouse, on a vehicle that speaks VDA 5050:
#   gda run warehouse vehicle.yaml --broker mqtt://localhost:1883
format: 1

csv:
  nodes.csv:
    facts: [x $node = $x, y $node = $y]

variables:
  x: {args: [node], value: number, internal: true}
  y: {args: [node], value: number, internal: true}
  charging: {}
  between: {}

# A cancelled drive leaves the vehicle between nodes, where `position` is only the last one.
actions:
  back-up: {pre: [between], effects: [not between], repeatable: true}
rules:
  onto-a-node:
    when: [between]
    goal: {achieve: [not between], priority: 200}

vda5050:
  manufacturer: example
  serial: agv-1
  nodes: {x: x $node, y: y $node}
  actions:
    drive: {to: $to}
    back-up: {to: position}
    pick:
      type: pick
      parameters: {stationType: floor, loadType: EPAL, loadId: $p}
    drop:
      type: drop
      parameters: {stationType: floor, loadType: EPAL, loadId: $p}
    charge:
      type: startCharging
      while: [charging]
      until: [battery >= 99.5]
      stop: stopCharging
  state:
    node: position
    between: between
    battery: battery
    charging: charging
    loaded: loaded
    estop: estop
  assume: [place, carrying]
