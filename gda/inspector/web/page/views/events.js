// The events round the selection, as the terminal tells them or in full.
import { choices } from "../choices.js";
import { h, note } from "../dom.js";
import { elapsed, tag } from "../words.js";

const REACH = 50;

export function events(select) {
  let moment;
  const { list, draw: drawRows } = choices("Events", select, { eager: true });
  const search = h("input", { type: "search", placeholder: "Filter", oninput: () => draw(moment) });
  search.ariaLabel = "Filter the events";
  const everything = h("input", { type: "checkbox", onchange: () => draw(moment) });
  const more = (text) => {
    const button = h("button.more", text);
    button.onclick = () => select(Number(button.value));
    return button;
  };
  const [earlier, later, scope] = [more("Earlier"), more("Later"), note("")];

  function draw(now) {
    const { stretch, event: chosen, chain, status } = (moment = now);
    const wanted = search.value.trim().toLowerCase();
    const causes = new Set(chain.map(({ seq }) => seq));
    // A report is routine, unless something worth telling came of it.
    const telling = stretch.events.filter(({ group }) => group === "surprise" || group === "goal");
    const news = new Set(telling.map(({ cause }) => cause));
    const isTold = ({ seq, routine, isInput }) => !routine || (isInput && news.has(seq));
    const fitting = stretch.events.filter((event) =>
      wanted
        ? `${event.kind} ${event.label} ${event.text}`.toLowerCase().includes(wanted)
        : everything.checked || isTold(event) || causes.has(event.seq) || event === chosen,
    );
    const near = Math.max(0, fitting.findLastIndex(({ seq }) => seq <= chosen.seq));
    const start = Math.max(0, near - REACH);
    const shown = fitting.slice(start, near + REACH);
    const rows = shown.map((event) =>
      h(
        `div.event.${causes.has(event.seq) ? "cause" : ""}`,
        { "data-seq": event.seq, title: `#${event.seq} ${event.kind}: ${event.text}` },
        h("span.time", elapsed(event.time - status.began)),
        tag(event),
        h("span.text", event.text),
      ),
    );
    earlier.value = fitting[start - 1]?.seq ?? stretch.first - 1;
    later.value = fitting[near + REACH]?.seq ?? stretch.last + 1;
    earlier.hidden = earlier.value < status.first;
    later.hidden = later.value > status.last;
    scope.hidden = !wanted;
    scope.textContent = `${fitting.length} found in events ${stretch.first} to ${stretch.last}.`;
    drawRows(rows, shown.indexOf(chosen), near - start);
  }

  const tools = [search, h("label", everything, "All")];
  return { title: "Events", tools, body: [scope, earlier, list, later], draw };
}
