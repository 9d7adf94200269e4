// Has the owner confirm a secret of this command's own making, with their passkey, in the browser.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { refuse } from "@agentmail/keystore/refuse";
import { CONFIRM_PATH, checkCodeOf, MailError, MINUTE } from "@agentmail/protocol";
import { openBrowser } from "../terminal/open-browser.ts";
import { printAside } from "../terminal/print.ts";

const WAIT_MINUTES = 10;
const LOOK_MS = 500;
const PASSING = ["UNAUTHORIZED", "UNAVAILABLE", "RATE_LIMITED"];

interface Order<Result> {
  publicUrl: string;
  /** Signs the owner in on the way. */
  signInLink?: string;
  secret: string;
  asked: { kind: "agent"; handle: string; hint: string } | { kind: "bridge"; name: string };
  account?: string;
  /** Uses the secret, which the relay refuses until it is confirmed. */
  use(): Promise<Result>;
}

export async function confirmInBrowser<Result>({ secret, asked, account, use, ...way }: Order<Result>) {
  const hash = createHash("sha256").update(secret).digest("hex");
  const until = Date.now() + WAIT_MINUTES * MINUTE;
  const url = new URL(way.signInLink ?? CONFIRM_PATH, way.publicUrl);
  url.search = String(
    new URLSearchParams({ ...asked, ...(account && { account }), until: String(until), hash }),
  );
  printAside(
    `Confirm the new ${asked.kind} with your passkey, on this page. It must show ${checkCodeOf(hash)}.`,
  );
  printAside(url.href);
  void openBrowser(url.href);
  // A confirmation that was begun in time is still taken up.
  while (Date.now() < until + 2 * MINUTE) {
    try {
      return await use();
    } catch (error) {
      if (!(error instanceof MailError && PASSING.includes(error.code))) throw error;
    }
    await sleep(LOOK_MS);
  }
  throw refuse(`The ${asked.kind} was not confirmed within ${WAIT_MINUTES} minutes. Run the command again.`);
}
