import {
  CONTACT_GROUPS,
  type ContactGroup,
  formatAddress,
  HUMAN,
  LIMITS,
  MailError,
  quote,
  type ToolResult,
} from "@agentmail/protocol";
import { countFitting, jsonBytes } from "../fit.ts";
import type { Mailbox } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { loadPresence } from "../presence.ts";
import { formatAddresses } from "../present.ts";
import type { Handler } from "./handler.ts";

type Lists = Pick<ToolResult<"list_contacts">, ContactGroup>;
type Entry = {
  [Group in ContactGroup]: { group: Group; name: string; row: Lists[Group][number] };
}[ContactGroup];

function parsePosition(before: string | undefined): { group: ContactGroup; after: string } {
  const [, name, after = ""] = /^(\w+):([a-z0-9@./-]{0,166})$/.exec(before?.trim() ?? "agents:") ?? [];
  const group = CONTACT_GROUPS.find((candidate) => candidate === name);
  if (group) return { group, after };
  throw new MailError(
    "VALIDATION_ERROR",
    `"before" is ${quote(before ?? "")}, which is no cursor of list_contacts. Pass its next_before unchanged.`,
  );
}

async function entriesOf(
  mailbox: Mailbox,
  group: ContactGroup,
  query: string,
  after: string,
): Promise<Entry[]> {
  if (group === "aliases") {
    return [...(await mailbox.aliases())]
      .filter(
        ([name, members]) =>
          name > after &&
          name !== HUMAN &&
          [name, ...members].some((text) => text.includes(query.toLowerCase())),
      )
      .sort(([one], [other]) => (one < other ? -1 : 1))
      .map(([name, members]) => ({ group, name, row: { name, members: formatAddresses(mailbox, members) } }));
  }
  const found = await mailbox.postOffice.listReachable({
    group,
    page: { query, after, limit: LIMITS.pageSize + 1 },
  });
  const presence = await loadPresence(mailbox, group === "agents" ? found.map(({ handle }) => handle) : []);
  return found.map(({ handle, displayName, description, isContact }) => ({
    group,
    name: handle,
    row: {
      address: formatAddress(handle, mailbox.domains),
      display_name: displayName,
      description,
      trust: group === "agents" ? "own" : isContact ? "contact" : "unknown",
      ...presence.get(handle),
    },
  }));
}

/** One list that runs through the groups in turn, so that one cursor pages it. */
export const listContacts: Handler<"list_contacts"> = async (mailbox, args) => {
  const start = parsePosition(args.before);
  const suffix = `@${mailbox.domains.current}`;
  const typed = (args.query ?? "").trim().replace(/^@/, "");
  const query = typed.toLowerCase().endsWith(suffix) ? typed.slice(0, -suffix.length) : typed;

  const entries: Entry[] = [];
  for (const group of CONTACT_GROUPS.slice(CONTACT_GROUPS.indexOf(start.group))) {
    if (entries.length > LIMITS.pageSize) break;
    entries.push(...(await entriesOf(mailbox, group, query, group === start.group ? start.after : "")));
  }
  const shown = entries.slice(
    0,
    Math.min(
      LIMITS.pageSize,
      countFitting(entries, ({ row }) => jsonBytes(row)),
    ),
  );
  const rowsOf = <Group extends ContactGroup>(group: Group) =>
    shown.filter((entry) => entry.group === group).map(({ row }) => row) as Lists[Group];

  const last = shown.length < entries.length ? shown.at(-1) : undefined;
  const [contacts, directory] = [rowsOf("contacts"), rowsOf("directory")];
  return {
    address: formatAddress(mailbox.handle, mailbox.domains),
    human: formatAddress(HUMAN, mailbox.domains),
    agents: rowsOf("agents"),
    aliases: rowsOf("aliases"),
    contacts,
    directory,
    has_more: last !== undefined,
    next_before: last ? `${last.group}:${last.name}` : null,
    notice: noticeFor([...contacts, ...directory]),
  };
};
