# pyrobosim's catalogue of locations.
bench:
  footprint: {type: box, dims: [1.2, 0.6], height: 0.8}
  nav_poses: [[0, -0.65, 0, 0, 0, 1.57]]
  locations: [{name: top, footprint: {type: parent, padding: 0.05}}]
post:
  footprint: {type: circle, radius: 0.2, height: 0.3}
  nav_poses: [[0, -0.55, 0, 0, 0, 1.57]]
  locations: [{name: plug, footprint: {type: parent}}]
