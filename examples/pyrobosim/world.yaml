# A plant nursery, as a pyrobosim world.
#
#    shed ------- yard
#     |            |
#   office --x-- glasshouse        x is closed and locked, and the robot does not know
params: {name: nursery, inflation_radius: 0.15}

metadata:
  locations: $PWD/furniture.yaml
  objects: $PWD/things.yaml

robots:
  - name: barrow
    radius: 0.15
    location: office
    pose: [0, -0.5]
    partial_obs_hallways: true
    partial_obs_objects: true
    path_planner: {type: world_graph}
    path_executor: {type: constant_velocity, linear_velocity: 1.0, dt: 0.2}
    action_execution_options:
      navigate: {battery_usage: 0.5}
      pick: {success_probability: 0.4, battery_usage: 1}

rooms:
  - {name: office, footprint: {type: box, dims: [4, 3]}, pose: [0, 0]}
  - {name: glasshouse, footprint: {type: box, dims: [4, 3]}, pose: [5.5, 0]}
  - {name: shed, footprint: {type: box, dims: [4, 3]}, pose: [0, 4.5]}
  - {name: yard, footprint: {type: box, dims: [4, 3]}, pose: [5.5, 4.5]}

hallways:
  - {name: porch, room_start: office, room_end: glasshouse, width: 0.8, is_open: false, is_locked: true}
  - {name: passage, room_start: office, room_end: shed, width: 0.8}
  - {name: gate, room_start: shed, room_end: yard, width: 0.8}
  - {name: ramp, room_start: yard, room_end: glasshouse, width: 0.8}

locations:
  - {name: desk, category: bench, parent: office, pose: [-1.2, 1.1]}
  - {name: staging, category: bench, parent: glasshouse, pose: [6.7, 1.1]}
  - {name: rack, category: bench, parent: shed, pose: [-1.2, 5.6]}
  - {name: socket, category: post, parent: yard, pose: [7, 5.6], is_charger: true}

objects:
  - {name: basil, category: seedling, parent: staging}
  - {name: thyme, category: seedling, parent: staging}
  - {name: old-trowel, category: trowel, parent: rack}
