// The goal timeline: a row for each goal's name, coloured by its status.
import { choices } from "../choices.js";
import { h, note, put } from "../dom.js";
import { ENDS, changeAt } from "../history.js";
import { elapsed } from "../words.js";

const [MOST_ROWS, GOALS_ACROSS] = [60, 20];
const LEGEND = ["waiting", "active", "suspended", "blocked", "maintained", "achieved", "failed"];
const STEPS = [0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 21600, 86400];

function ticks(from, to) {
  const step = STEPS.find((step) => (to - from) / step <= 9) ?? (to - from) / 4;
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** When a goal stopped waiting, which puts the rows in the order of the work. */
function turn({ changes }) {
  return changes.find(({ status }) => status !== "waiting")?.event;
}

export function goals(select) {
  let moment, zoom, chosenZoom;
  const { list, draw: drawRows } = choices("Goals", select);
  const [axis, cursor, empty] = [h("div.axis"), h("div.cursor"), note("No goals here.")];
  const zoomer = (text, label, factor) => {
    const onclick = () => {
      chosenZoom = Math.max(1, Math.min(zoom * factor, 4096));
      draw(moment);
    };
    return h("button", { "aria-label": label, title: label, onclick }, text);
  };

  function draw(now) {
    const { stretch, past, event: chosen, goal: current, status } = (moment = now);
    const [start, end] = [stretch.events[0].time, stretch.events.at(-1).time];
    zoom = chosenZoom ?? Math.max(1, past.goals.length / GOALS_ACROSS);
    const width = (end - start || 1) / zoom;
    const from = Math.max(start, Math.min(chosen.time - width / 2, end - width));
    const share = (time) => Math.max(0, Math.min(1, (time - from) / width));
    const percent = (part) => `${100 * part}%`;

    const piece = ({ status, event }, index, changes) => {
      const until = ENDS.includes(status) ? event.time : (changes[index + 1]?.event.time ?? end);
      if (until < from || event.time > from + width) return null;
      const style = { left: percent(share(event.time)) };
      if (!ENDS.includes(status)) style.width = percent(share(until) - share(event.time));
      const title = [status, event.fields.reason].filter(Boolean).join(": ");
      return h(`i.status.${LEGEND.includes(status) ? status : "dropped"}`, {
        style,
        title,
        "data-seq": event.seq,
      });
    };
    const row = (lives) => {
      const goal = lives.findLast((life) => changeAt(life, chosen.seq)) ?? lives[0];
      return h(
        "div.lane",
        { "data-seq": (turn(goal) ?? goal.changes[0].event).seq },
        h("span.name", { title: `${goal.name}: ${goal.wants ?? ""}` }, goal.name),
        h("span.state", changeAt(goal, chosen.seq)?.status ?? "to come"),
        h("span.track", lives.map(({ changes }) => changes.map(piece))),
      );
    };

    const present = past.goals.filter(({ changes }) => {
      const { status, event } = changes.at(-1);
      return changes[0].event.time <= from + width && !(ENDS.includes(status) && event.time < from);
    });
    const lanes = [...Map.groupBy(present, ({ name }) => name).values()];
    lanes.sort(([a], [b]) => (turn(a)?.seq ?? 1e15) - (turn(b)?.seq ?? 1e15));
    const own = lanes.findIndex(([{ name }]) => name === current?.name);
    const skipped = Math.max(0, Math.min(own - MOST_ROWS / 2, lanes.length - MOST_ROWS));
    const shown = lanes.slice(skipped, skipped + MOST_ROWS);
    const marks = ticks(from - status.began, from + width - status.began).map((time) =>
      h("span", { style: { left: percent(share(time + status.began)) } }, elapsed(time)),
    );
    const part = shown.length < lanes.length && `${shown.length} of ${lanes.length} goals`;
    put(axis, h("span.name", part), h("span"), h("span.track", marks));
    cursor.style.setProperty("--at", share(chosen.time));
    empty.hidden = shown.length > 0;
    drawRows(shown.map(row), own - skipped);
  }

  const legend = LEGEND.map((status) => h("span", h(`i.status.${status}`), status));
  const tools = [
    h("div.legend", legend),
    h("div.joined", zoomer("−", "Zoom out", 1 / 2), zoomer("+", "Zoom in", 2)),
  ];
  return { title: "Goals", tools, body: [h("div.timeline", axis, list, cursor), empty], draw };
}
