// Sends MIME, so that Message-ID and the threading fields are the bridge's. Graph's own reply would go to Reply-To.
import { pause } from "../../../platform/loop.ts";
import { messageIdOf } from "../../mail/headers.ts";
import { hasFault, inDoubt, unavailable } from "../../mail-provider.ts";
import type { ServiceRequest, WebService } from "../../web/service.ts";
import { asMime, createDraft, discardDraft, fitsOneRequest } from "./drafts.ts";
import type { Folders } from "./folders.ts";
import { findById } from "./listing.ts";
import { messageUrl } from "./odata.ts";
import { addressedTo } from "./recipients.ts";
import type { Timing } from "./timing.ts";

/** A lost answer while the draft is made leaves no doubt: nothing has been sent. */
async function draftToSend(graph: WebService, folders: Folders, raw: Buffer): Promise<string> {
  const drafts = await folders.withRole("drafts");
  const id = messageIdOf(raw.subarray(0, raw.indexOf("\r\n\r\n")));
  const withItsId = async () => (id ? (await findById(graph, drafts, `<${id}>`)).map(({ ref }) => ref) : []);
  const earlier = await withItsId();
  try {
    return await createDraft(graph, raw);
  } catch (error) {
    if (!hasFault(error, "in_doubt")) throw error;
    for (const ref of await withItsId().catch(() => []))
      if (!earlier.includes(ref)) await discardDraft(graph, ref);
    throw unavailable("Microsoft did not take the whole message, and nothing was sent. Try again later.");
  }
}

/** Graph has answered 200 to a message that it did not send. */
async function submit(graph: WebService, target: string, request: ServiceRequest): Promise<void> {
  const { status } = await graph.call(target, request);
  if (status !== 202)
    throw inDoubt(
      `Microsoft did not say that it took the message (HTTP ${status}). Look in Sent before you repeat it.`,
    );
}

/** Exchange reports a recipient that it can't reach later, by mail. */
export async function send(graph: WebService, folders: Folders, message: Uint8Array, to: readonly string[]) {
  const raw = addressedTo(message, to);
  if (fitsOneRequest(raw)) return submit(graph, "/me/sendMail", asMime(raw));
  const id = await draftToSend(graph, folders, raw);
  try {
    await submit(graph, `${messageUrl(id)}/send`, { method: "POST" });
  } catch (error) {
    // In doubt it may be on its way, and its id would name the copy in Sent.
    if (!hasFault(error, "in_doubt")) await discardDraft(graph, id);
    throw error;
  }
}

/** Exchange always files a copy, a moment after it has taken the message. One from here would be the second. */
export async function awaitOwnCopy(graph: WebService, folders: Folders, messageId: string, timing: Timing) {
  const sent = await folders.withRole("sent");
  for (const wait of timing.awaitOwnCopy) {
    if ((await findById(graph, sent, messageId)).length > 0) return;
    await pause(wait, graph.signal);
  }
}
