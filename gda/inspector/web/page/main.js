// Puts the page together. A view is a function that is given `select`, and returns its `title`,
// its `body`, any `tools`, and `draw(moment)`, which may return false to hide it.
import { h } from "./dom.js";
import { header } from "./header.js";
import { selection } from "./selection.js";
import { openSource } from "./source.js";
import { beliefs } from "./views/beliefs.js";
import { chain } from "./views/chain.js";
import { events } from "./views/events.js";
import { expected } from "./views/expected.js";
import { goals } from "./views/goals.js";
import { map } from "./views/map.js";
import { plan } from "./views/plan.js";
import { sensing } from "./views/sensing.js";

const COLUMNS = [{ events }, { goals }, { chain, expected }, { plan, sensing }, { map, beliefs }];
const POLL = 400;

const main = document.querySelector("main");
const source = openSource();
const chosen = selection(source, draw);
const top = header(chosen, select);
const views = [];
let noting, trouble, wasEmpty;

for (const column of COLUMNS) {
  const sections = Object.entries(column).map(([id, make]) => {
    const view = make(select);
    const heading = h("div.heading", h("h2", { id: `${id}-title` }, view.title), view.tools);
    const body = h("div.body", view.body);
    view.section = h("section", { id, "aria-labelledby": `${id}-title` }, heading, body);
    views.push(view);
    return view.section;
  });
  main.append(h("div.column", sections));
}

function draw(moment, moreToCome) {
  trouble = null;
  for (const view of views) view.section.hidden = view.draw(moment) === false;
  top.drawPosition();
  main.ariaBusy = moreToCome;
}

function complain(error) {
  const lost = "gda inspect has stopped, or cannot be reached. This page shows what it had.";
  const isLost = error instanceof TypeError && /fetch|load/i.test(error.message);
  const status = chosen.status ?? { name: "trace", notices: [] };
  top.drawStatus(isLost ? { ...status, state: "stopped" } : status, isLost ? lost : error.message);
}

/** A selection that is only `passing` takes the place of the last in the browser's history. */
function select(seq, options = {}) {
  main.ariaBusy = true;
  chosen.select(seq, options).catch((error) => (trouble = error.message));
  const hash = options.follow ? "#" : `#${chosen.wanted}`;
  clearTimeout(noting);
  if (options.passing) noting = setTimeout(() => window.history.replaceState(null, "", hash), 150);
  else if (location.hash !== hash) window.history.pushState(null, "", hash);
}

function selectByAddress() {
  const [seq, { state, opening, last }] = [parseInt(location.hash.slice(1)), chosen.status];
  const follow = !seq && (state === "live" || wasEmpty);
  select(seq || (follow ? last : opening), { passing: true, follow });
}

async function poll() {
  try {
    const status = await source.status();
    top.drawStatus(status, trouble);
    wasEmpty ||= !status.count;
    await chosen.refresh(status);
    if (status.count && !chosen.wanted) selectByAddress();
  } catch (error) {
    complain(error);
  }
  if (source.changes) setTimeout(poll, POLL);
}

addEventListener("popstate", selectByAddress);
poll();
