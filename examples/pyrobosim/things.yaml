# pyrobosim's catalogue of objects.
seedling:
  footprint: {type: circle, radius: 0.05, height: 0.15}
  color: [0.1, 0.6, 0.2]
trowel:
  footprint: {type: box, dims: [0.2, 0.05], height: 0.03}
  color: [0.5, 0.5, 0.5]
