// How a rule begins, and how it comes to a halt by itself.
import { DAY } from "@agentmail/protocol";
import type { Bridge } from "../bridge.ts";
import { isPinned } from "../relay/passkeys.ts";
import { addNotice } from "../store/notices.ts";
import { appendRecord, ruleActor } from "../store/record.ts";
import { activateRule, haltRule, listRules, type Rule } from "../store/rules.ts";

type Keeper = Pick<Bridge, "db" | "clock">;

/** Only for a passkey's approval. False if the rule is gone. */
export function beginRule({ db, clock }: Keeper, id: string, passkey: string): boolean {
  const rule = currentRule({ db, clock }, Number(id));
  if (rule) activateRule(db, rule, clock(), clock() + rule.terms.days * DAY, passkey);
  return rule !== undefined;
}

export function haltAndTell(
  { db, clock }: Keeper,
  { id, name }: Rule,
  state: "suspended" | "ended",
  reason: string,
): void {
  const action = state === "ended" ? "end_rule" : "suspend_rule";
  db.transaction(() => {
    haltRule(db, id, state, reason);
    addNotice(db, { at: clock(), news: state, rule: name, reason });
    appendRecord(db, clock(), {
      actor: ruleActor(name),
      account: null,
      action,
      outcome: "done",
      detail: { reason },
    });
  });
}

/** As of now: any whose time is up, or whose passkey is gone, is halted first. */
export function currentRules(bridge: Keeper): Rule[] {
  const { db, clock } = bridge;
  for (const rule of listRules(db).filter(({ state }) => state === "active")) {
    if (clock() >= (rule.endsAt ?? 0)) haltAndTell(bridge, rule, "ended", "Its time is up.");
    else if (!isPinned(db, rule.passkey))
      haltAndTell(bridge, rule, "suspended", "The passkey that started it was removed.");
  }
  return listRules(db);
}

export const currentRule = (bridge: Keeper, id: number | null) =>
  currentRules(bridge).find((rule) => rule.id === id);
