# A real-time strategy game, played by hand-written rules. The seed picks the opponent.
format: 1
name: skirmish
include: rules/skirmish.yaml

variables:
  beats: {args: [kind, kind], internal: true}

initial: [beats archer gryphon, beats knight archer, beats gryphon knight]

explanations:
  raiders: {observed: [alarms > 0, dust = thick, road = valley]}
  besiegers: {observed: [alarms > 0, dust = thick, road = ridge]}
  foragers: {observed: [alarms > 0, dust = thin]}
  expanding: {observed: [reports > 0, sound = picks]}
  arming: {observed: [reports > 0, sound = anvils]}

rules:                            # the other explanations are best left unanswered
  hold-mine: {explanation: raiders, goal: {task: hold-mine, priority: 1}}
  hold-keep: {explanation: besiegers, goal: {task: hold-keep, priority: 1}}

methods:
  counter-at-mine: {task: hold-mine, pre: [beats $k sighted], steps: [guard-mine $k]}
  match-at-mine: {task: hold-mine, pre: [sighted = $k, army $k >= 3], steps: [guard-mine $k]}
  leave-mine: {task: hold-mine, steps: [carry-on]}
  counter-at-keep: {task: hold-keep, pre: [beats $k sighted], steps: [guard-keep $k]}
  match-at-keep: {task: hold-keep, pre: [sighted = $k, army $k >= 3], steps: [guard-keep $k]}
  leave-keep: {task: hold-keep, steps: [carry-on]}
  sack: {task: storm, pre: [beats $k garrison, army $k >= 4], steps: [besiege $k]}
  hold-back: {task: storm, steps: [carry-on]}
  top-up: {task: muster, pre: [army $k >= 1], order_by: army $k, steps: [train $k]}
  put-off: {task: muster, steps: [carry-on]}
