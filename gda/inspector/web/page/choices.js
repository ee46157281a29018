// A list or tree whose items select events, by pointer or keyboard. Focus stays on the list
// itself, so drawing its items again never loses it.
import { h, put, reveal } from "./dom.js";

const MOVES = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: 1e9, Home: -1e9 };

export function choices(name, select, { role = "listbox", eager = false } = {}) {
  const list = h("div.choices", { role, tabindex: 0, "aria-label": name });
  let items = [];
  let at = 0;
  let shownFor;

  function point(index, scroll = true) {
    items[at]?.classList.remove("pointed");
    at = Math.max(0, Math.min(index, items.length - 1));
    if (!items[at]) return list.removeAttribute("aria-activedescendant");
    items[at].classList.add("pointed");
    list.setAttribute("aria-activedescendant", items[at].id);
    // Once all views are drawn, so that the page is laid out once and not for each.
    if (scroll) queueMicrotask(() => reveal(items[at]));
  }

  list.addEventListener("click", ({ target }) => {
    const seq = target.closest("[data-seq]")?.dataset.seq;
    if (seq) select(Number(seq));
  });
  list.addEventListener("keydown", (event) => {
    const moves = event.key in MOVES;
    if (event.altKey || !(moves || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (moves) point(at + MOVES[event.key]);
    const seq = items[at]?.dataset.seq;
    if (seq && (eager || !moves)) select(Number(seq), { passing: moves });
  });

  /** `current` is the row to mark as selected, and `near` one to show if there is none. */
  function draw(rows, current, near = current) {
    items = rows;
    list.hidden = !rows.length;
    rows.forEach((row, index) => {
      row.id = `${name.replaceAll(" ", "-")}-${index}`;
      row.setAttribute("role", role === "tree" ? "treeitem" : "option");
      row.setAttribute("aria-selected", index === current);
    });
    put(list, rows);
    // Drawing the same again must not undo the reader's own moves.
    const reason = `${near} ${rows[near]?.dataset.seq} ${rows[near]?.textContent}`;
    point(reason === shownFor ? at : near, reason !== shownFor && near >= 0);
    shownFor = reason;
  }

  return { list, draw };
}
