// Flags, moves and copies.
import type { Message } from "@microsoft/microsoft-graph-types";
import { messageMissing } from "../../mail/faults.ts";
import type { Flags, Listed, Location } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import type { Folders } from "./folders.ts";
import { describeEach, MAPI, placeIn, VERBS } from "./messages.ts";
import { fewAtOnce, instant, messageUrl } from "./odata.ts";

const ICONS = { usual: "-1", replied: "261" };

async function requireAll(graph: WebService, folders: Folders, locations: readonly Location[]) {
  const found = await describeEach(graph, folders, locations);
  const gone = locations[found.indexOf(undefined)];
  if (gone) throw messageMissing(gone.folder);
  return found.filter((listed) => listed !== undefined);
}

/** Graph has no flag for it. These are what Outlook sets when it replies. */
const answeredMarks = (isAnswered: boolean) => [
  { id: MAPI.lastVerb, value: isAnswered ? VERBS.reply : VERBS.none },
  { id: MAPI.icon, value: isAnswered ? ICONS.replied : ICONS.usual },
  ...(isAnswered ? [{ id: MAPI.lastVerbTime, value: instant(Date.now()) }] : []),
];

/** Only what differs, so that a completed task or the mark of a forward is left as it is. */
function patchFor(
  now: Flags,
  { read = now.read, flagged = now.flagged, answered = now.answered }: Partial<Flags>,
) {
  const patch: Message = {};
  if (read !== now.read) patch.isRead = read;
  if (flagged !== now.flagged) patch.flag = { flagStatus: flagged ? "flagged" : "notFlagged" };
  if (answered !== now.answered) patch.singleValueExtendedProperties = answeredMarks(answered);
  return patch;
}

/** Exchange answers 412 while it is changing the message itself, although no version was named. */
async function update(graph: WebService, ref: string, json: Message, retries = 2): Promise<void> {
  const accepts = retries > 0 ? [412] : [];
  const { status } = await graph.call(messageUrl(ref), {
    method: "PATCH",
    json,
    isRepeatable: true,
    accepts,
  });
  if (status === 412) await update(graph, ref, json, retries - 1);
}

export async function setFlags(
  graph: WebService,
  folders: Folders,
  locations: readonly Location[],
  flags: Partial<Flags>,
): Promise<void> {
  await fewAtOnce(await requireAll(graph, folders, locations), async (listed) => {
    const json = patchFor(listed.flags, flags);
    if (Object.keys(json).length > 0) await update(graph, listed.ref, json);
  });
}

export async function transfer(
  graph: WebService,
  folders: Folders,
  locations: readonly Location[],
  path: string,
  action: "move" | "copy",
): Promise<Listed[]> {
  const target = await folders.open(path);
  const messages = await requireAll(graph, folders, locations);
  const placed = new Map<string, Listed>();
  // One after another, so that copies keep their order.
  for (const listed of messages) {
    if (placed.has(listed.ref) || (action === "move" && listed.folder === target.path)) continue;
    const { id = "" } = await graph.json<Message>(`${messageUrl(listed.ref)}/${action}`, {
      method: "POST",
      json: { destinationId: target.id },
      // The id is immutable, so a second move finds the message where it belongs.
      isRepeatable: action === "move",
    });
    placed.set(listed.ref, { ...listed, ...placeIn(target), ref: id });
  }
  return messages.map((listed) => placed.get(listed.ref) ?? listed);
}
