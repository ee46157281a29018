// What sensing has cost up to the selection, and what the latest requests asked for.
import { choices } from "../choices.js";
import { h, note, put, svg } from "../dom.js";
import { count, show } from "../words.js";

const LATEST = 12;

function chart(senses, { first, last }, seq) {
  const total = senses.reduce((sum, { fields }) => sum + fields.cost, 0);
  if (!total) return null;
  const x = (seq) => (100 * (seq - first)) / (last - first || 1);
  const rises = senses.map(({ seq, fields }) => `H${x(seq)}v${(-36 * fields.cost) / total}`);
  const line = `M0 39${rises.join("")}H100`;
  const label = `The cost rises by ${show(total)} between events ${first} and ${last}`;
  return svg(
    "svg",
    { viewBox: "0 0 100 40", preserveAspectRatio: "none", role: "img", "aria-label": label },
    svg("title", {}, label),
    svg("path", { class: "area", d: `${line}V40H0z` }),
    svg("path", { class: "line", d: line }),
    svg("path", { class: "now", d: `M${x(seq)} 0v40` }),
  );
}

export function sensing(select) {
  const { list, draw: drawRows } = choices("Senses", select);
  const [total, figure] = [h("span.aside"), h("div.chart")];

  function draw({ stretch, event: chosen, beliefs }) {
    const senses = stretch.events.filter(({ kind }) => kind === "sensed");
    const sent = stretch.events.filter(({ kind }) => kind === "sense-sent");
    const requests = new Map(sent.map((event) => [event.fields.id, event]));
    const soFar = senses.filter(({ seq }) => seq <= chosen.seq);
    const [before, spent] = beliefs.sensed ?? [];
    const cost = soFar.reduce((sum, { fields }) => sum + fields.cost, spent);
    const number = count(before + soFar.length, "request");
    put(total, beliefs.sensed ? [h("strong", show(cost)), `for ${number}`] : "adding up…");
    const none = !soFar.length && note("Nothing was asked for shortly before.");
    put(figure, chart(senses, stretch, chosen.seq), none);
    const rows = soFar.slice(-LATEST).map((event) => {
      const { seq, text } = requests.get(event.fields.id) ?? event;
      const cells = [h("span.text", text), h("span.value", show(event.fields.cost))];
      return h("div.fact", { "data-seq": seq, title: text }, cells);
    });
    drawRows(rows.reverse(), -1, 0);
  }

  return { title: "Sensing cost", tools: total, body: [figure, list], draw };
}
