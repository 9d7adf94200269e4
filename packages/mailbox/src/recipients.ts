import {
  advising,
  aliasNameOf,
  fieldError,
  HUMAN,
  isBridgeHandle,
  LIMITS,
  orElse,
  parseAddress,
  quote,
  reading,
  splitAddressList,
  takesNoMail,
} from "@agentmail/protocol";
import type { Mailbox } from "./mailbox.ts";
import { EVERYONE, teamOf } from "./team.ts";

interface Lists<Entry> {
  to: Entry[];
  cc: Entry[];
}

/** One entry of a list: a handle, or an alias and its members. */
interface Named {
  name: string;
  members?: readonly string[];
  /** It is `everyone`, whose members are not known yet. */
  isTeam?: true;
}

function withoutRepeats({ to, cc }: Lists<string>): Lists<string> {
  const direct = new Set(to);
  return { to: [...direct], cc: [...new Set(cc)].filter((name) => !direct.has(name)) };
}

function handlesOf(sender: string, field: string, { name, members }: Named): readonly string[] {
  if (!members && isBridgeHandle(name)) throw takesNoMail().about(field);
  if (!members) return [name];
  if (members.length === 0) {
    throw fieldError(
      field,
      advising(`The alias ${quote(name)} has no members left.`, {
        agent: "Ask your user (write to human) to change it.",
        person: "Change it under Directory.",
      }),
    );
  }
  // A team's alias names all of the team, and whoever writes to it needs no copy.
  const others = members.filter((member) => member !== sender);
  return others.length > 0 ? others : members;
}

/** `written` stays the same when an alias's members change, so a retry is still recognised. */
export async function parseRecipients(mailbox: Mailbox, args: { to?: string; cc?: string }) {
  const entries = (field: "to" | "cc") => reading(field, () => splitAddressList(args[field] ?? ""));
  const lists = { to: entries("to"), cc: entries("cc") };
  if (args.to !== undefined && lists.to.length === 0)
    throw fieldError("to", '"to" names nobody. Give at least one address.');
  // No agent can have that handle, so it may be written as an address too.
  const isEveryone = (entry: string) =>
    orElse(() => parseAddress(entry, mailbox.domains) === EVERYONE, false);
  const groupOf = (entry: string) => (isEveryone(entry) ? EVERYONE : aliasNameOf(entry));
  const aliases = await mailbox.aliases([...lists.to, ...lists.cc].flatMap((entry) => groupOf(entry) ?? []));

  const named = (field: "to" | "cc") =>
    lists[field].map((entry): Named => {
      const name = groupOf(entry) ?? "";
      const members = name === HUMAN ? undefined : aliases.get(name);
      if (!members && name === EVERYONE) return { name, members: [], isTeam: true };
      return members
        ? { name, members }
        : { name: reading(field, () => parseAddress(entry, mailbox.domains, { remote: true })) };
    });
  const to = named("to");
  const cc = named("cc");
  const asWritten = ({ name, members }: Named) => (members ? `@${name}` : name);
  const names = withoutRepeats({ to: to.map(asWritten), cc: cc.map(asWritten) });

  /** `given` are those whom a reply goes to in any case. */
  async function expand(given: Lists<string> = { to: [], cc: [] }): Promise<Lists<string>> {
    const teamField = (["to", "cc"] as const).find((field) =>
      ({ to, cc })[field].some(({ isTeam }) => isTeam),
    );
    const team = teamField ? await teamOf(mailbox, teamField) : [];
    const membersOf = (field: string) => (entry: Named) =>
      entry.isTeam ? team : handlesOf(mailbox.handle, field, entry);
    const handles = withoutRepeats({
      to: [...given.to, ...to.flatMap(membersOf("to"))],
      cc: [...given.cc, ...cc.flatMap(membersOf("cc"))],
    });
    const count = handles.to.length + handles.cc.length;
    const isLarge = team.length > 0 || given.to.length + given.cc.length > LIMITS.recipients;
    const most = isLarge ? LIMITS.teamRecipients : LIMITS.recipients;
    if (count <= most) return handles;
    const excess = `${count} recipients, and the limit is ${most}. Send to fewer at a time.`;
    throw fieldError(to.length > 0 ? "to" : "cc", {
      agent: `"to" and "cc" name ${excess}`,
      person: `To and Cc name ${excess}`,
    });
  }
  return { written: { to: names.to.toSorted(), cc: names.cc.toSorted() }, expand };
}
