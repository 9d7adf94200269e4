// How a rule begins, and how it comes to a halt by itself.

import { DAY, isAhead } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { isPinned } from "../core/relay/passkeys.ts";
import { isClockSteady } from "../core/steady-clock.ts";
import { appendAuditEntry, ruleActor } from "../store/audit-log.ts";
import { addNotice } from "../store/notices.ts";
import { activateRule, haltRule, listRules, type Rule, redateRule } from "../store/rules.ts";

type Context = Pick<Bridge, "db" | "clock">;

/** Only for a passkey's approval. False if the rule is gone. */
export function beginRule({ db, clock }: Context, id: string, passkey: string): boolean {
  const rule = currentRule({ db, clock }, Number(id));
  if (rule) activateRule(db, rule, clock(), clock() + rule.terms.days * DAY, passkey);
  return rule !== undefined;
}

export function haltAndNotify(
  { db, clock }: Context,
  { id, name }: Rule,
  state: "suspended" | "ended",
  reason: string,
): void {
  const action = state === "ended" ? "end_rule" : "suspend_rule";
  db.transaction(() => {
    haltRule(db, id, state, reason);
    addNotice(db, { at: clock(), news: state, rule: name, reason });
    appendAuditEntry(db, clock(), {
      actor: ruleActor(name),
      account: null,
      action,
      outcome: "done",
      detail: { reason },
    });
  });
}

const TIME_IS_UP = "Its time is up.";

/** A rule that began while the clock was ahead runs from now, and for no longer than its days. */
function asOf(now: number, rule: Rule): Rule {
  const { state, startedAt, endsAt, terms } = rule;
  if (state !== "active") return rule;
  if (now >= (endsAt ?? 0)) return { ...rule, state: "ended", reason: TIME_IS_UP };
  const latestEnd = now + terms.days * DAY;
  if (!isAhead(endsAt ?? 0, latestEnd)) return rule;
  return { ...rule, startedAt: Math.min(startedAt ?? now, now), endsAt: latestEnd };
}

/** As of now: any whose time is up, or whose passkey is gone, is halted. What the clock says is stored once it is steady. */
export function currentRules(bridge: Context): Rule[] {
  const { db } = bridge;
  const [now, isSteady] = [bridge.clock(), isClockSteady(bridge)];
  for (const stored of listRules(db).filter(({ state }) => state === "active")) {
    const rule = asOf(now, stored);
    if (isSteady && rule.state === "ended") haltAndNotify(bridge, rule, "ended", TIME_IS_UP);
    else if (!isPinned(db, rule.passkey))
      haltAndNotify(bridge, rule, "suspended", "The passkey that started it was removed.");
    else if (isSteady && rule !== stored) redateRule(db, rule);
  }
  return listRules(db).map((rule) => asOf(now, rule));
}

export const currentRule = (bridge: Context, id: number | null) =>
  currentRules(bridge).find((rule) => rule.id === id);
