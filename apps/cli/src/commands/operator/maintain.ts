// Chores that a running relay does when asked, with its own settings and keys.
import {
  counted,
  MailError,
  type PurgeResponse,
  type RotationState,
  type RotationStep,
} from "@agentmail/protocol";
import { operatorAccess, type RelayAccess } from "../../relay/access.ts";
import { request } from "../../relay/request.ts";
import { printJson, printLines, printResult } from "../../terminal/print.ts";
import { withProgress } from "../../terminal/progress.ts";
import { type Command, dataCommand, OPERATOR_HELP } from "../kinds.ts";

const ROTATION = "/v1/admin/rotate-kek";
/** Short enough for any proxy. */
const PURGE_SECONDS = 5;

async function purge(options: { json?: boolean }): Promise<void> {
  const access = await operatorAccess();
  const total: PurgeResponse = { expired_copies: 0, erased_messages: 0 };
  const tally = () =>
    `${counted(total.expired_copies, "copy", "copies")} expired, ${counted(total.erased_messages, "message")} erased`;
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
  printResult(options, total, `Purged the relay at ${access.publicUrl}: ${tally()}.`, total.warning);
}

/** Only a relay on this machine that keeps its key in secrets.json can make the next one. */
async function makeNextKey(access: RelayAccess): Promise<RotationState | undefined> {
  if (access.localDatabase === undefined) return undefined;
  return request<RotationState>(access, "/v1/local/encryption-key", {}).catch((error: unknown) => {
    if (error instanceof MailError && error.code === "FORBIDDEN") return undefined;
    throw error;
  });
}

async function rotateKek(options: { json?: boolean }): Promise<void> {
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
    `Rewrapped ${counted(rewrapped, "keyring")} of the relay at ${access.publicUrl}. All are now under the new key.`,
    made
      ? "It is in secrets.json, so copy that file again to wherever you keep it. The old key stays there, for older backups."
      : "You can remove PREVIOUS_ENCRYPTION_KEYS. Keep the old key for as long as you keep backups that were made under it.",
  );
}

export default function declare(parent: Command): void {
  dataCommand(parent, "purge", "have a running relay apply its retention now", OPERATOR_HELP).action(purge);

  dataCommand(
    parent,
    "rotate-kek",
    "move a running relay's stored keys to a new ENCRYPTION_KEY",
    OPERATOR_HELP,
  ).action(rotateKek);
}
