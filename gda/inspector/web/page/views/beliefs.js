// What the agent believed once it had taken in the selected event's input; latest changes first.
import { choices } from "../choices.js";
import { h, note, put } from "../dom.js";
import { show } from "../words.js";

const MOST_ROWS = 60;

export function pending({ progress }) {
  if (progress == null) return "Beliefs cannot be worked out here.";
  return `Working through the trace: ${Math.floor(100 * progress)}% of the way here.`;
}

export function beliefs(select) {
  let moment;
  const { list, draw: drawRows } = choices("Beliefs", select);
  const search = h("input", { type: "search", placeholder: "Filter", oninput: () => draw(moment) });
  search.ariaLabel = "Filter the beliefs";
  const footer = note("");

  function draw(now) {
    const { facts, beliefs, stretch, event, status } = (moment = now);
    if (!facts) {
      put(footer, pending(beliefs));
      return drawRows([]);
    }
    const wanted = search.value.trim().toLowerCase();
    const input = stretch.events.findLast(({ seq, isInput }) => isInput && seq <= event.seq)?.seq;
    const fitting = [...facts].filter(
      ([key]) => !key.startsWith(":") && key.toLowerCase().includes(wanted),
    );
    fitting.sort(([, a], [, b]) => b.seq - a.seq);
    const rows = fitting.slice(0, MOST_ROWS).map(([key, { value, seq, was }]) =>
      h(
        `div.fact.${seq === input ? "changed" : ""}`,
        { "data-seq": seq >= status.first && seq, title: `${key}, since event ${seq || 1}` },
        h("span.text", key),
        seq === input && was !== undefined && h("span.was", `${show(was)} →`),
        h("span.value", show(value)),
      ),
    );
    const rest = fitting.length - rows.length;
    const others = `Other facts ${beliefs.partial ? "were not reported" : "are false or unknown"}.`;
    put(footer, rest ? `${rest.toLocaleString("en")} more; filter to find them.` : others);
    drawRows(rows, -1, 0);
  }

  return { title: "Beliefs", tools: search, body: [list, footer], draw };
}
