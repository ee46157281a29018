# A rocket with fuel for one flight, so everything has to be aboard before it leaves.
types: {crate: object, site: object}
variables:
  position: {value: site}
  fuel: {}
  at: {args: [crate, site]}
  aboard: {args: [crate]}
actions:
  load:
    params: {crate: crate, site: site}
    pre: [at $crate $site, position = $site]
    effects: [aboard $crate, not at $crate $site]
  fly:
    params: {to: site}
    pre: [fuel]
    effects: [position = $to, not fuel]
  unload:
    params: {crate: crate, site: site}
    pre: [aboard $crate, position = $site]
    effects: [at $crate $site, not aboard $crate]
