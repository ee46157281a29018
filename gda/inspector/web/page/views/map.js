// The places as believed: what marks them, what lies there, and the robot's way.
import { h, note, put, svg } from "../dom.js";
import { isPast } from "../progress.js";
import { pending } from "./beliefs.js";

const [CELL, TRAIL, MOST_NAMED] = [24, 12, 40];
const SQUARE = { x: -11, y: -11, width: 22, height: 22, rx: 3 };
const SHAPES = [
  "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  "M0-5.5 5.5 4H-5.5z",
  "M0-6 6 0 0 6-6 0z",
  "M-4.5-4.5h9v9h-9z",
];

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

/** On a grid, a wall parts neighbours with no way between them. Elsewhere ways are lines. */
function structure({ isGrid, links }, { at, ways }) {
  if (!isGrid) {
    const ends = [...ways].map((way) => way.split(" ").map((name) => at.get(name)));
    const lines = ends.map(([a, b]) => (a && b ? `M${a.x} ${a.y}L${b.x} ${b.y}` : ""));
    return svg("path", { class: "way", d: lines.join("") });
  }
  const cells = new Map([...at.values()].map((place) => [`${place.x} ${place.y}`, place]));
  const walls = [...cells.values()].flatMap(({ name, x, y }) => {
    const isShut = (other) => links && other && !ways.has(`${name} ${other.name}`);
    return [
      isShut(cells.get(`${x + CELL} ${y}`)) ? `M${x + CELL / 2} ${y - CELL / 2}v${CELL}` : "",
      isShut(cells.get(`${x} ${y + CELL}`)) ? `M${x - CELL / 2} ${y + CELL / 2}h${CELL}` : "",
    ];
  });
  return svg("path", { class: "wall", d: walls.join("") });
}

/** Each symbol that it uses is entered in the legend. */
function tile({ name, x, y, marks, things }, map, legend) {
  const symbol = (meaning, tag, look) => {
    legend.set(meaning, [tag, look]);
    return svg(tag, look);
  };
  const [tint, ...others] = map.marks;
  const sign = (meaning, number, style) =>
    symbol(meaning, "path", { class: `${style} hue${number % 4}`, d: SHAPES[number % 4] });
  const signs = [
    ...things.slice(0, 2).map(({ kind, isOn }) => {
      const number = Math.max(0, map.kinds.indexOf(kind));
      return isOn ? sign(`${kind}, ${map.state}`, number, "mark") : sign(kind, number, "thing");
    }),
    ...marks
      .filter((mark) => mark !== tint)
      .map((mark) => sign(mark, others.indexOf(mark) + Math.max(1, map.kinds.length), "mark")),
  ].slice(0, 4);
  const corner = (i) => `translate(${i % 3 ? 5 : -5} ${i % 2 ? 5 : -5}) scale(.75)`;
  return svg(
    "g",
    { transform: `translate(${x} ${y})`, "data-place": name },
    svg("title", {}, [name, ...marks, ...things.map(({ name }) => name)].join(", ")),
    svg("rect", { class: "tile", ...SQUARE }),
    marks.includes(tint) && symbol(tint, "rect", { class: "tint", ...SQUARE }),
    signs.map((sign, i) => svg("g", { transform: signs.length > 1 && corner(i) }, sign)),
  );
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
  const [body, where] = [h("div.atlas"), h("span.aside")];
  const larger = h("button", { "aria-pressed": "false" }, "Larger");
  larger.onclick = () => (larger.ariaPressed = larger.ariaPressed !== "true");
  let exists = false;

  function draw({ beliefs, facts, plan, event }) {
    if (!facts) {
      put(body, note(pending(beliefs)));
      put(where);
      return exists;
    }
    const { map, changes } = beliefs;
    exists = Boolean(map);
    if (!exists) return false;
    const world = read(map, facts);
    const { at, robot } = world;
    const [places, legend] = [[...at.values()], new Map()];
    const tiles = places.map((place) => tile(place, map, legend));
    const been = changes.filter(([seq, key]) => key === map.position && seq <= event.seq);
    const pad = map.isGrid ? CELL / 2 + 1 : CELL;
    const size = ["x", "y"].map((axis) => Math.max(...places.map((p) => p[axis])) + 2 * pad);
    const said = map.position ? `${map.position} is ${robot?.name ?? "unknown"}` : "";
    const named = map.isGrid || places.length > MOST_NAMED ? [] : places;
    const picture = svg(
      "svg",
      { viewBox: [-pad, -pad, ...size].join(" "), role: "img", "aria-label": `Map. ${said}` },
      map.isGrid ? [tiles, structure(map, world)] : [structure(map, world), tiles],
      line("trail", been.slice(-TRAIL).map(([, , name]) => at.get(name))),
      line("route", route(map, world, plan)),
      robot && svg("circle", { class: "robot", cx: robot.x, cy: robot.y, r: 6 }),
      named.map(({ name, x, y }) => svg("text", { x, y: y + 20 }, name)),
    );
    const own = [
      ["robot", ["circle", { class: "robot", r: 6 }]],
      ["plan", ["path", { class: "route", d: "M-10 0h20" }]],
    ];
    const keys = [...(map.position ? own : []), ...[...legend].sort()].map(([meaning, look]) => {
      const sample = svg("svg", { viewBox: "-11 -11 22 22", "aria-hidden": "true" }, svg(...look));
      return h("span", sample, meaning);
    });
    put(where, said);
    put(body, picture, h("div.legend", keys));
  }

  return { title: "Map", tools: [where, larger], body, draw };
}
