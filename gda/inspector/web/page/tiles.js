// The ground of the map: tiles with their symbols, and walls or ways.
import { svg } from "./dom.js";

export const CELL = 24;
const SQUARE = { x: -11, y: -11, width: 22, height: 22, rx: 3 };
const SHAPES = [
  "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  "M0-5.5 5.5 4H-5.5z",
  "M0-6 6 0 0 6-6 0z",
  "M-4.5-4.5h9v9h-9z",
];

/** On a grid, a wall parts neighbours with no way between them. Elsewhere ways are lines. */
export function structure({ isGrid, links }, { at, ways }) {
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
export function tile({ name, x, y, marks, things }, map, legend) {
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
