# Find the way out of a MiniGrid maze. The agent starts with no map: cells arrive as they are seen.
name: minigrid

types: {cell: object}
objects:
  heading: [east, south, west, north]
  colour: [red, green, blue, purple, yellow, grey]

variables:
  position: {value: cell}
  facing: {value: heading}
  next: {args: [cell, heading, cell]}
  clockwise: {args: [heading, heading], internal: true}
  unseen: {args: [cell]}
  free: {args: [cell]}
  exit: {args: [cell]}
  key: {args: [cell, colour]}
  shut: {args: [cell]}                # a door that needs no key
  locked: {args: [cell, colour]}
  carrying: {args: [colour]}
  laden: {}
  escaped: {}                         # the environment has paid a reward

axioms:
  peering: {holds: [next position facing $c, unseen $c]}

actions:
  left:
    params: {from: heading, to: heading}
    pre: [facing = $from, clockwise $to $from]
    effects: [facing = $to]
  right:
    params: {from: heading, to: heading}
    pre: [facing = $from, clockwise $from $to]
    effects: [facing = $to]
  forward:
    params: {from: cell, h: heading, to: cell}
    pre: [position = $from, facing = $h, next $from $h $to, free $to]
    effects: [position = $to, if exit $to then escaped]
  take:
    params: {from: cell, h: heading, c: cell, k: colour}
    pre: [position = $from, facing = $h, next $from $h $c, key $c $k, not laden]
    effects: [carrying $k, laden, not key $c $k, free $c]
  open:
    params: {from: cell, h: heading, c: cell}
    pre: [position = $from, facing = $h, next $from $h $c, shut $c]
    effects: [not shut $c, free $c]
  unlock:
    params: {from: cell, h: heading, c: cell, k: colour}
    pre: [position = $from, facing = $h, next $from $h $c, locked $c $k, carrying $k]
    effects: [not locked $c $k, free $c]

initial:
  - clockwise east south
  - clockwise south west
  - clockwise west north
  - clockwise north east

goals:
  # Head for the nearest unseen cell. Seeing it spoils the plan, so the agent makes another.
  explore: {achieve: [escaped or peering]}

rules:
  # It takes over as soon as a way to the exit is known, and is blocked until then.
  leave: {when: [exit $c], goal: {achieve: [escaped], priority: 1}}

agent:
  search: astar
  patience: 1000
