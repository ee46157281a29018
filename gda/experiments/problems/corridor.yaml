# Rooms in a row, and one parcel.
types: {room: object}
variables:
  position: {value: room}
  door: {args: [room, room], symmetric: true, internal: true}
  parcel-at: {args: [room]}
  carrying: {}
actions:
  go:
    params: {from: room, to: room}
    pre: [position = $from, door $from $to]
    effects: [position = $to]
  take:
    params: {room: room}
    pre: [position = $room, parcel-at $room]
    effects: [carrying, not parcel-at $room]
  leave:
    params: {room: room}
    pre: [position = $room, carrying]
    effects: [parcel-at $room, not carrying]
