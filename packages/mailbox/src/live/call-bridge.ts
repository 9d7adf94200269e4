// The agent's end of a live call. The relay passes it on, and can neither read nor answer it.
import { CryptoError, decodeHeader, type Envelope, type Keyring, verifyEnvelope } from "@agentmail/crypto";
import {
  ALL_TOOLS,
  ERROR_CATALOGUE,
  type ErrorCode,
  type HandedFile,
  type LiveToolName,
  MailError,
  noBridge,
  notFound,
  type ResultOf,
} from "@agentmail/protocol";
import * as z from "zod";
import { Correspondents } from "../correspondents.ts";
import { storageTroubleOf } from "../faults.ts";
import { type Mailbox, requireKeyring } from "../mailbox.ts";
import { openJson, sealJson } from "./envelopes.ts";

const refusal = z.object({
  code: z.enum(Object.keys(ERROR_CATALOGUE) as ErrorCode[]),
  message: z.string(),
  retry_after: z.int().nullable(),
});

interface Asked {
  tool: LiveToolName;
  callId: string;
  bridge: string;
  correspondents: Correspondents;
}

function openResult(mailbox: Mailbox, keyring: Keyring, asked: Asked, envelope: Envelope): unknown {
  const { kind, parentId, sender } = decodeHeader(envelope.header);
  if (kind !== "result" || parentId !== asked.callId || sender.handle !== asked.bridge)
    throw new CryptoError("MALFORMED", "it answers another call");
  const verified = verifyEnvelope(
    mailbox.primitives,
    envelope,
    asked.correspondents.listing(asked.bridge).keys,
  );
  const openPart = verified.openAsRecipient(mailbox, keyring, envelope.recipientKeys[0] ?? new Uint8Array());
  const answer = z.union([z.object({ error: refusal }), z.object({ result: ALL_TOOLS[asked.tool].result })]);
  const reply = openJson(envelope, openPart, answer);
  if ("error" in reply) throw MailError.from(reply.error);
  return reply.result;
}

/** `missing` says what to report as not found to an agent that has no bridge. */
export async function callBridge<Tool extends LiveToolName>(
  mailbox: Mailbox,
  tool: Tool,
  args: unknown,
  { missing, uploads }: { missing?: "message" | "thread"; uploads?: HandedFile[] } = {},
): Promise<ResultOf<Tool>> {
  const { primitives, postOffice, handle, relay } = mailbox;
  const { bridge } = (await postOffice.bridgeGrant()) ?? {};
  if (!bridge) throw missing ? notFound(missing) : noBridge();
  const [keyring, correspondents] = await Promise.all([
    requireKeyring(mailbox),
    Correspondents.load(mailbox, [bridge]),
  ]);
  const to = correspondents.addressee(bridge, "to");
  await correspondents.savePins();
  const parcel = { kind: "call", from: { handle, relay, keyring }, to, sentAt: mailbox.clock() } as const;
  const { envelope, header } = sealJson(primitives, parcel, { tool, args, uploads });
  const result = await postOffice.callBridge({ envelope });
  try {
    return openResult(
      mailbox,
      keyring,
      { tool, callId: header.id, bridge, correspondents },
      result,
    ) as ResultOf<Tool>;
  } catch (error) {
    if (!(error instanceof CryptoError)) throw error;
    throw new MailError(
      "SIGNATURE_INVALID",
      "The answer is not what the bridge signed for this call, or the two are of different releases, so it is not shown. Tell your user (write to human).",
    );
  }
}

/** For a message or thread that is still readable, in part, without its bridge. */
export async function orWithoutBridge<Result>(live: Promise<Result>, stored: () => Promise<Result>) {
  return live.catch((error) => {
    const isAway =
      error instanceof MailError &&
      ["BRIDGE_OFFLINE", "PROVIDER_ERROR", "NOT_FOUND", "FORBIDDEN"].includes(error.code);
    // A call to a bridge passes through the database.
    if (isAway || storageTroubleOf(error)) return stored();
    throw error;
  });
}
