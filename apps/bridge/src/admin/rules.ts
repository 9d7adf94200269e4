// The owner's changes to reply rules. None of them starts one: only a passkey does.
import { refuse } from "@agentmail/keystore/refuse";
import { type Clock, formatTime, quote, RULE_NAME } from "@agentmail/protocol";
import { askConsent, openConsentsOn, withdrawConsents } from "../actions/consents.ts";
import { ruleFields, startAction } from "../automation/rules/describe.ts";
import { linked } from "../core/relay/link.ts";
import { currentRules } from "../mail/rule-lifecycle.ts";
import { listAccounts, type StoredAccount } from "../store/accounts.ts";
import { configure } from "../store/audit-log.ts";
import { type BridgeProfile, bridgeCommand } from "../store/profile.ts";
import { recentReplies } from "../store/replies.ts";
import { deleteRule, haltRule, insertRule, listRules, type Rule } from "../store/rules.ts";
import { type RuleOptions, requireFiles, termsOf } from "./rule-terms.ts";

const MOST_RULES = 50;

export type Owner = BridgeProfile & { clock: Clock };

const topicOf = ({ id }: Rule) => ({ tool: "start_rule", subject: String(id) }) as const;

/** Each with its mail account, and with the request that would start it. */
export function describeRules(owner: Owner) {
  const accounts = listAccounts(owner.db);
  return currentRules(owner).flatMap((rule) => {
    const account = accounts.find(({ id }) => id === rule.account);
    return account ? { rule, account, consent: openConsentsOn(owner, topicOf(rule))[0] } : [];
  });
}

export function ruleNamed(owner: Owner, name: string) {
  const found = describeRules(owner).find(({ rule }) => rule.name === name);
  if (found) return found;
  throw refuse(`There is no rule ${quote(name)}. See: ${bridgeCommand(owner.folder, "rules list")}`);
}

export async function addRule(
  owner: Owner,
  name: string,
  account: StoredAccount,
  options: RuleOptions,
): Promise<void> {
  const { db } = owner;
  if (!RULE_NAME.test(name))
    throw refuse(
      `${quote(name)} cannot be a rule's name. Use up to 40 lower-case letters, digits and hyphens.`,
    );
  const terms = await termsOf(owner, account, options);
  configure(
    db,
    { action: "add_rule", account: account.address, detail: { rule: name, mode: terms.mode } },
    () => {
      const rules = listRules(db);
      if (rules.some((rule) => rule.name === name))
        throw refuse(
          `There is a rule ${name} already. A rule cannot be changed: remove it, and add it anew.`,
        );
      if (rules.length >= MOST_RULES)
        throw refuse(`A bridge has at most ${MOST_RULES} rules. Remove one first.`);
      insertRule(db, { name, account: account.id, terms });
    },
  );
}

/** For an active rule, the approval starts its days afresh. */
export async function askToStart(owner: Owner, name: string) {
  const { rule, account } = ruleNamed(owner, name);
  await requireFiles(owner, account, rule.terms);
  return askConsent(linked(owner), {
    ...topicOf(rule),
    action: startAction(name, account.address, rule.terms),
  });
}

/** It holds at once, and needs no relay. Drafts that wait for the owner go on waiting. */
export async function withdrawRule(
  owner: Owner,
  name: string,
  action: "stop_rule" | "remove_rule",
): Promise<void> {
  const { db } = owner;
  const { rule, account } = ruleNamed(owner, name);
  // First, or a running bridge could take up an approval in between.
  const withdrawn = withdrawConsents(linked(owner), topicOf(rule));
  configure(db, { action, account: account.address, detail: { rule: name } }, () =>
    action === "stop_rule" ? haltRule(db, rule.id, "stopped", null) : deleteRule(db, rule.id),
  );
  await withdrawn;
}

export function describeRule({ rule, account, consent }: ReturnType<typeof ruleNamed>) {
  const { name, state, reason, terms, endsAt } = rule;
  return {
    ...{ name, account: account.address, state, reason },
    ends_at: formatTime(state === "active" ? endsAt : null),
    approval_url: consent && consent.expiresAt > Date.now() ? consent.url : null,
    ...{ mode: terms.mode, senders: terms.senders, folder: terms.folder, files: terms.files },
    ...{
      drafter: terms.command,
      timeout: terms.drafterSeconds,
      env: terms.environment,
      authserv_ids: terms.authservIds,
    },
    ...{ per_day: terms.perDay, sender_hours: terms.senderHours, days: terms.days, burst: terms.burst },
  };
}

export const fieldsOfRule = ({ rule, account }: ReturnType<typeof ruleNamed>) =>
  ruleFields(rule.name, account.address, rule.terms);

/** Oldest first. */
export function recentMatches(owner: Owner, limit: number, name?: string) {
  const found = recentReplies(owner.db, limit, name);
  // A removed rule keeps its log.
  if (name !== undefined && found.length === 0) ruleNamed(owner, name);
  return found.reverse().map(({ ruleName, receivedAt, sender, folder, state, reason }) => ({
    ...{ rule: ruleName, received_at: formatTime(receivedAt), from: sender, folder, state, reason },
  }));
}
