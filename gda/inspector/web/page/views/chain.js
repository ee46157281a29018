// Why the selected event happened: its causes, from the first to itself, and its own fields.
import { choices } from "../choices.js";
import { h, put } from "../dom.js";
import { elapsed, tag, tone } from "../words.js";

const MOST_EFFECTS = 8;

export function chain(select) {
  const causes = choices("Causes", (seq) => select(seq, { inChain: true }));
  const effects = choices("Effects", select);
  const ledTo = h("h3", "Led to");
  const [summary, fields] = [h("summary"), h("pre")];

  function draw({ chain, event: chosen, stretch, status }) {
    const isChosen = ({ seq, trace }) => seq === chosen.seq && !trace;
    const row = (event) => {
      const isThere = !event.trace && event.seq >= status.first;
      return h(
        `div.link.${tone(event)}`,
        { "data-seq": isThere && event.seq, "aria-disabled": !isThere && "true" },
        h(
          "div.text",
          h("p.said", tag(event), " ", event.text),
          isChosen(event) && event.details?.map((text) => h("p.detail", text)),
          event.trace && h("p.detail", `in ${event.trace}`),
        ),
        h("span.time", { title: `Event ${event.seq}` }, elapsed(event.time - status.began)),
      );
    };
    const following = stretch.events.filter(({ cause }) => cause === chosen.seq);
    ledTo.hidden = !following.length;
    effects.draw(following.slice(0, MOST_EFFECTS).map(row), -1, -1);
    const date = status.dated && `, ${new Date(1000 * chosen.time).toLocaleString()}`;
    put(summary, `Event ${chosen.seq}: ${chosen.kind}`, date);
    const lines = Object.entries(chosen.fields).map(([k, v]) => `${k}: ${JSON.stringify(v)}`);
    put(fields, lines.join("\n") || "It has no fields.");
    causes.draw(chain.map(row), chain.findIndex(isChosen));
  }

  const body = [causes.list, ledTo, effects.list, h("details", summary, fields)];
  return { title: "Why", body, draw };
}
