# Rules that fire once, guests who arrive, and a letter that only the operator knows of.
types: {guest: object, letter: object}
objects: {wing: [east, west]}
variables:
  heat: {value: number}
  address: {args: [letter], value: wing, internal: true}
actions:
  sound: {timeout: 4s}
  greet: {params: {g: guest}, timeout: 4s}
  deliver: {params: {l: letter, w: wing}, duration: 2s, timeout: 5s}
methods:
  posting: {task: post $l, pre: [address $l = $w], steps: [deliver $l $w]}
rules:
  too-hot: {when: [heat > 50], goal: {task: sound, priority: 5}}
  welcome: {params: {g: guest}, goal: {task: greet $g}}
initial: [heat = 20]
simulation:
  start: 2027-06-01 12:00
  surprises:
    - {at: 1s, add: {g: guest}}
    - {at: 4s, set: [heat = 60]}
    - {at: 7s, add: {g: guest}}
    - {at: 12s, set: [heat = 70]}
