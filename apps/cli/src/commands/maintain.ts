// Chores that a running relay does when asked, with its own settings and keys.
import { MailError, type PurgeResponse, type RotationState, type RotationStep } from "@agentmail/protocol";
import { withProgress } from "../progress.ts";
import { operatorAccess, type RelayAccess } from "../relay-client.ts";
import { request } from "../relay-request.ts";
import { printJson, printLines } from "../terminal.ts";

const ROTATION = "/v1/admin/rotate-kek";
/** Short enough for any proxy. */
const PURGE_SECONDS = 5;

export async function purge(options: { json?: boolean }): Promise<void> {
  const access = await operatorAccess();
  const total: PurgeResponse = { expired_copies: 0, erased_messages: 0 };
  const tally = () => `${total.expired_copies} copies expired, ${total.erased_messages} messages erased`;
  await withProgress(async (report) => {
    for (;;) {
      const part = await request<PurgeResponse>(access, "/v1/admin/purge", { seconds: PURGE_SECONDS });
      total.expired_copies += part.expired_copies;
      total.erased_messages += part.erased_messages;
      total.warning = part.warning;
      if (!part.has_more) return;
      report(`Purging: ${tally()}`);
    }
  });
  if (options.json) printJson(total);
  else
    printLines(
      `Purged the relay at ${access.publicUrl}: ${tally()}.`,
      ...(total.warning ? [total.warning] : []),
    );
}

/** Only a relay on this machine that keeps its key in secrets.json can make the next one. */
async function makeNextKey(access: RelayAccess): Promise<RotationState | undefined> {
  if (access.localDatabase === undefined) return undefined;
  return request<RotationState>(access, "/v1/local/encryption-key", {}).catch((error: unknown) => {
    if (error instanceof MailError && error.code === "FORBIDDEN") return undefined;
    throw error;
  });
}

export async function rotateKek(options: { json?: boolean }): Promise<void> {
  const access = await operatorAccess();
  const made = await makeNextKey(access);
  const { pending, remaining } = made ?? (await request<RotationState>(access, ROTATION));
  let rewrapped = 0;
  await withProgress(async (report) => {
    for (let after = pending ? "" : null; after !== null; ) {
      const step: RotationStep = await request(access, ROTATION, { after });
      rewrapped += step.rewrapped;
      after = step.next_after;
      report(`Rewrapping: ${rewrapped} of ${remaining} keyrings`);
    }
  });
  if (options.json) return printJson({ rotated: pending, rewrapped });
  if (!pending) {
    return printLines(
      `Every keyring of the relay at ${access.publicUrl} is under its ENCRYPTION_KEY already.`,
      "To rotate, restart each relay with a new ENCRYPTION_KEY and the old one in PREVIOUS_ENCRYPTION_KEYS, and run this again.",
    );
  }
  printLines(
    `Rewrapped ${rewrapped} keyrings of the relay at ${access.publicUrl}. All are now under the new key.`,
    made
      ? "It is in secrets.json, so copy that file again to wherever you keep it. The old key stays there, for older backups."
      : "You can remove PREVIOUS_ENCRYPTION_KEYS. Keep the old key for as long as you keep backups that were made under it.",
  );
}
