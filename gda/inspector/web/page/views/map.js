// The places as believed: what marks them, what lies there, and the robot's way.
import { h, note, put, svg } from "../dom.js";
import { isPast } from "../progress.js";
import { CELL, structure, tile } from "../tiles.js";
import { pending } from "./beliefs.js";

const [TRAIL, MOST_NAMED] = [12, 40];

/** The facts that concern the map, by place. */
function read({ places, position, links, marks, things, kinds, state }, facts) {
  const [at, ways] = [new Map(), new Set()];
  for (const [name, x, y] of places) {
    at.set(name, { name, x: x * CELL, y: y * CELL, marks: [], things: [] });
  }
  for (const [key, { value }] of facts) {
    const [variable, a, b] = key.split(" ");
    if (!value) continue;
    if (variable === links) ways.add(`${a} ${b}`).add(`${b} ${a}`);
    else if (marks.includes(variable)) at.get(a)?.marks.push(variable);
    else if (things.includes(variable)) {
      const kind = kinds.find((kind) => facts.has(`:${kind} ${a}`)) ?? variable;
      at.get(b ?? value)?.things.push({ name: a, kind, isOn: facts.get(`${state} ${a}`)?.value });
    }
  }
  return { at, ways, robot: at.get(facts.get(position)?.value) };
}

/** Where the steps that move the robot will take it: each to the place that it is not yet in. */
function route({ moves }, { at, robot }, plan) {
  const stops = [robot];
  for (const step of plan?.steps ?? []) {
    const [action, ...args] = step.text.split(" ");
    if (isPast(step) || !moves.includes(action)) continue;
    stops.push(args.map((arg) => at.get(arg)).findLast((to) => to && to !== stops.at(-1)));
  }
  return stops;
}

function line(kind, places) {
  const points = places.filter(Boolean).map(({ x, y }) => `${x},${y}`);
  return svg("polyline", { class: kind, points: points.join(" ") });
}

export function map() {
  const [ground, ways] = [svg("g", {}), svg("g", {})];
  const [picture, keys] = [svg("svg", { role: "img" }, ground, ways), h("div.legend")];
  const [waiting, where] = [note(""), h("span.aside")];
  const atlas = h("div.atlas", picture, keys);
  const larger = h("button", { "aria-pressed": "false" }, "Larger");
  larger.onclick = () => (larger.ariaPressed = larger.ariaPressed !== "true");
  let [exists, drawnFor] = [false, null];

  function draw({ beliefs, facts, plan, event }) {
    [atlas.hidden, waiting.hidden, where.hidden] = [!facts, Boolean(facts), !facts];
    if (!facts) {
      put(waiting, pending(beliefs));
      return exists;
    }
    const { map, changes } = beliefs;
    exists = Boolean(map);
    if (!exists) return false;
    const world = read(map, facts);
    const { at, robot } = world;
    const places = [...at.values()];
    const look = JSON.stringify([places, ...world.ways]);
    if (look !== drawnFor) drawGround(map, world, places);
    drawnFor = look;
    const been = changes.filter(([seq, key]) => key === map.position && seq <= event.seq);
    const named = map.isGrid || places.length > MOST_NAMED ? [] : places;
    put(
      ways,
      line("trail", been.slice(-TRAIL).map(([, , name]) => at.get(name))),
      line("route", route(map, world, plan)),
      robot && svg("circle", { class: "robot", cx: robot.x, cy: robot.y, r: 6 }),
      named.map(({ name, x, y }) => svg("text", { x, y: y + 20 }, name)),
    );
    put(where, map.position && `${map.position} is ${robot?.name ?? "unknown"}`);
    picture.ariaLabel = `A map of ${places.length} places. ${where.textContent}`;
  }

  /** Most selections change only where the robot is, so this is kept. */
  function drawGround(map, world, places) {
    const legend = new Map();
    const layers = [places.map((place) => tile(place, map, legend)), structure(map, world)];
    const pad = map.isGrid ? CELL / 2 + 1 : CELL;
    const size = ["x", "y"].map((axis) => Math.max(...places.map((p) => p[axis])) + 2 * pad);
    picture.setAttribute("viewBox", [-pad, -pad, ...size].join(" "));
    put(ground, map.isGrid ? layers : layers.reverse());
    const own = [
      ["robot", ["circle", { class: "robot", r: 6 }]],
      ["plan", ["path", { class: "route", d: "M-10 0h20" }]],
    ];
    const key = ([meaning, look]) => {
      const sample = svg("svg", { viewBox: "-11 -11 22 22", "aria-hidden": "true" }, svg(...look));
      return h("span", sample, meaning);
    };
    put(keys, [...(map.position ? own : []), ...[...legend].sort()].map(key));
  }

  return { title: "Map", tools: [where, larger], body: [waiting, atlas], draw };
}
