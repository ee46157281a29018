// The run's name and figures, and the controls that move through the whole trace.
import { h, put, svg } from "./dom.js";
import { count, elapsed } from "./words.js";

const GROUPS = ["surprise", "failure", "goal", "command"];
const $ = (id) => document.getElementById(id);

function overview({ overview: bins }) {
  const width = bins.command.length;
  const most = Math.max(1, ...bins.command);
  const bars = (group, place) => {
    const d = bins[group].map((number, x) => (number ? place(x, number) : "")).join("");
    return svg("path", { class: group, d });
  };
  return svg(
    "svg",
    { viewBox: `0 0 ${width} 30`, preserveAspectRatio: "none", "aria-hidden": "true" },
    bars("command", (x, number) => `M${x + 0.5} 30v${-3 - (13 * number) / most}`),
    bars("surprise", (x) => `M${x + 0.5} 7v5`),
    bars("failure", (x) => `M${x + 0.5} 1v5`),
  );
}

function setUpTheme() {
  const press = (dark) => $("theme").setAttribute("aria-pressed", dark);
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  press(system.matches);
  system.addEventListener("change", () => root.dataset.theme || press(system.matches));
  $("theme").onclick = () => {
    const dark = $("theme").ariaPressed !== "true";
    root.dataset.theme = dark ? "dark" : "light";
    press(dark);
  };
}

export function header(chosen, select) {
  let drawnFor;

  function step(direction) {
    const [{ stretch, event }, group] = [chosen.moment, $("group").value];
    const fits = (other) => other.group === group && (other.seq - event.seq) * direction > 0;
    const near = direction > 0 ? stretch.events.find(fits) : stretch.events.findLast(fits);
    return near?.seq ?? stretch.beyond[group][direction > 0 ? 1 : 0];
  }

  const go = (seq, options) => seq && select(seq, options);
  const follow = () => select(chosen.status.last, { follow: !chosen.following, passing: true });
  const keys = {
    j: () => go(chosen.wanted + 1, { passing: true }),
    k: () => go(chosen.wanted - 1, { passing: true }),
    n: () => go(step(1)),
    p: () => go(step(-1)),
    c: () => go(chosen.moment.event.cause),
    f: () => $("follow").hidden || follow(),
  };

  setUpTheme();
  put($("group"), GROUPS.map((group) => h("option", group)));
  [$("earlier").onclick, $("later").onclick, $("follow").onclick] = [keys.p, keys.n, follow];
  $("group").onchange = () => drawPosition();
  $("slider").oninput = () => go($("slider").valueAsNumber, { passing: true });
  $("number").onchange = () => go(Math.round($("number").valueAsNumber));
  addEventListener("keydown", ({ key, target, altKey, ctrlKey, metaKey }) => {
    const typing = target.matches("input:not([type=range]), select");
    if (chosen.moment && !(typing || altKey || ctrlKey || metaKey)) keys[key]?.();
  });

  function drawStatus(status, trouble) {
    const notices = [trouble, ...status.notices].filter(Boolean);
    const { state = "" } = status;
    document.title = `${status.name} · gda inspect`;
    $("name").textContent = status.name;
    // These two are read aloud whenever they are written to.
    if ($("state").textContent !== state) $("state").textContent = $("state").dataset.state = state;
    if ($("notices").textContent !== notices.join("")) {
      put($("notices"), notices.map((text) => h("p", text)));
    }
    $("position").hidden = document.querySelector("main").hidden = !status.count;
    const extent = `${status.edition} ${status.first} ${status.last}`;
    if (!status.count || extent === drawnFor) return;
    drawnFor = extent;
    const totals = GROUPS.map((group) => {
      const total = status.overview[group].reduce((sum, number) => sum + number, 0);
      return h(`span.key.${group}`, count(total, group));
    });
    const size = `${count(status.count, "event")} in ${elapsed(status.until - status.since)}`;
    put($("figures"), h("span", size), totals);
    put($("overview"), overview(status));
    for (const id of ["slider", "number"]) [$(id).min, $(id).max] = [status.first, status.last];
    $("follow").hidden = !status.grows;
  }

  function drawPosition() {
    const { event } = chosen.moment;
    $("slider").value = chosen.wanted;
    if (!(chosen.following && $("number").matches(":focus"))) $("number").value = event.seq;
    $("slider").ariaValueText = `${event.seq}: ${event.label} ${event.text}`;
    $("follow").ariaPressed = chosen.following;
    $("earlier").ariaDisabled = !step(-1);
    $("later").ariaDisabled = !step(1);
  }

  return { drawStatus, drawPosition };
}
