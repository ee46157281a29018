// The one selection, and the moment that it stands for: all that the views draw from.
import { factsAt, goalAt, history } from "./history.js";
import { planAt } from "./progress.js";

const MARGIN = 100;

export function selection(source, draw) {
  const self = { status: null, moment: null, wanted: null, following: false, select, refresh };
  let stretch, past, beliefs, keepChain, busy, again;

  function covers(seq) {
    const { first, last, edition } = self.status;
    return (
      stretch?.edition === edition &&
      stretch.first <= Math.max(first, seq - MARGIN) &&
      stretch.last >= Math.min(last, seq + MARGIN)
    );
  }

  async function load(seq) {
    if (!covers(seq)) {
      stretch = await source.stretch(seq);
      [past, beliefs] = [history(stretch), null];
    }
    const event = stretch.events.find((event) => event.seq >= seq) ?? stretch.events.at(-1);
    const chain = keepChain ? self.moment.chain : await source.chain(event.seq);
    if (!beliefs?.changes) beliefs = await source.beliefs(stretch);
    const goal = goalAt(past, event.seq);
    const isKnown = beliefs.changes && event.seq <= (beliefs.until ?? Infinity);
    const facts = isKnown && factsAt(beliefs, event.seq);
    const plan = planAt(goal, event.seq);
    return { status: self.status, stretch, past, event, chain, goal, plan, beliefs, facts };
  }

  /** Selections that come faster than they can be drawn give way to the last. */
  async function update() {
    again = true;
    if (busy) return;
    busy = true;
    try {
      while (again) {
        again = false;
        self.moment = await load(self.wanted);
        draw(self.moment, again);
      }
    } finally {
      busy = false;
    }
  }

  function select(seq, { inChain = false, follow = false } = {}) {
    self.wanted = Math.max(self.status.first, Math.min(seq, self.status.last));
    [self.following, keepChain] = [follow, inChain];
    return update();
  }

  /** Takes in a new status, and draws again only if that changes what is shown. */
  async function refresh(status) {
    const isNewRun = self.status && self.status.edition !== status.edition;
    self.status = status;
    if (!self.moment || !status.count) return;
    if (isNewRun || (self.following && self.wanted !== status.last)) {
      await select(status.last, { follow: true });
    } else if (!covers(self.wanted) || !beliefs?.changes) {
      await update();
    }
  }

  return self;
}
