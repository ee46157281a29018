// How far a goal's plan has got.

/** A goal's plan as of an event. Each step is pending, running, done, failed or skipped. */
export function planAt(goal, seq) {
  let plan, before;
  const next = (fits) => plan?.steps.find((step) => !isPast(step) && fits(step.text));
  const begin = (step, event) => {
    if (!step) return;
    // The end of a wait leaves no event of its own.
    for (const other of plan.steps) if (other.waits) other.state = "done";
    Object.assign(step, { state: "running", seq: event.seq, id: event.fields.id });
  };
  for (const event of goal?.events ?? []) {
    if (event.seq > seq) break;
    const { kind, fields } = event;
    if (kind === "plan-found") {
      before = plan;
      plan = { event, steps: fields.steps.map((text) => ({ text, state: "pending" })) };
    } else if (!plan) {
      continue;
    } else if (kind === "repair-put-off") {
      plan = before ?? plan;
    } else if (kind === "steps-skipped") {
      before = { ...plan, steps: plan.steps.map((step) => ({ ...step })) };
      for (const skipped of fields.steps) {
        Object.assign(next((text) => text === skipped) ?? {}, { state: "skipped", seq: event.seq });
      }
    } else if (kind === "action-dispatched") {
      // A step is sent again if a reading has denied its success.
      const last = plan.steps.findLast(isPast);
      const isAgain = last?.text === event.text && next(() => true)?.text !== event.text;
      begin(isAgain ? last : next((text) => text === event.text), event);
    } else if (kind === "wait-started") {
      const step = plan.steps.find((step) => step.state === "pending");
      if (!/^wait\b/.test(step?.text)) continue;
      begin(step, event);
      step.waits = true;
    } else if (kind === "action-ended") {
      const state = { succeeded: "done", cancelled: "pending" }[fields.status] ?? "failed";
      for (const { steps } of before ? [plan, before] : [plan]) {
        Object.assign(steps.find((step) => step.id === fields.id) ?? {}, { state });
      }
    } else if (kind === "doubt-settled") {
      Object.assign(next((text) => text === fields.step) ?? {}, { state: "done" });
    } else if (kind === "goal-achieved" || kind === "goal-maintained") {
      for (const step of plan.steps.filter((step) => !isPast(step))) {
        step.state = step.waits ? "done" : "skipped";
      }
    }
  }
  return plan;
}

export function isPast(step) {
  return step.state === "done" || step.state === "skipped";
}
