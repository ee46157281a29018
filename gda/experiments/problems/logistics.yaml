# Trucks carry packages within a city, and planes between airports.
types: {package: thing, vehicle: thing, truck: vehicle, plane: vehicle, airport: place, city: object}
variables:
  at: {args: [thing, place]}
  inside: {args: [package, vehicle]}
  in-city: {args: [place, city]}
actions:
  load-truck:
    params: {p: package, t: truck, l: place}
    pre: [at $t $l, at $p $l]
    effects: [not at $p $l, inside $p $t]
  unload-truck:
    params: {p: package, t: truck, l: place}
    pre: [at $t $l, inside $p $t]
    effects: [not inside $p $t, at $p $l]
  load-plane:
    params: {p: package, a: plane, l: airport}
    pre: [at $a $l, at $p $l]
    effects: [not at $p $l, inside $p $a]
  unload-plane:
    params: {p: package, a: plane, l: airport}
    pre: [at $a $l, inside $p $a]
    effects: [not inside $p $a, at $p $l]
  drive:
    params: {t: truck, from: place, to: place, c: city}
    pre: [at $t $from, in-city $from $c, in-city $to $c]
    effects: [not at $t $from, at $t $to]
  fly:
    params: {a: plane, from: airport, to: airport}
    pre: [at $a $from]
    effects: [not at $a $from, at $a $to]
