import type { ShownOriginal } from "@agentmail/protocol";
import { printLines, printText } from "./print.ts";

function authorOf({ from, signature_valid, trust }: ShownOriginal): string {
  if (!signature_valid) return `an unverified sender (trust: ${trust})`;
  const signer = trust === "external" ? "outside mail: anyone can forge a sender" : "signature valid";
  return `${from ?? "?"} (${signer}, trust: ${trust})`;
}

/** For a message's head, where the forwarder's own text cannot pose as them. */
export function printOriginals(originals: readonly ShownOriginal[] = []): void {
  for (const original of originals) {
    const { to, cc, sent_at, warnings = [], subject, body } = original;
    printLines(
      `Forwarded from ${authorOf(original)}`,
      Boolean(to) && `  To:      ${to}`,
      Boolean(cc) && `  Cc:      ${cc}`,
      Boolean(sent_at) && `  Date:    ${sent_at}`,
      ...warnings.map((warning) => `  Warning: ${warning}`),
      `  Subject: ${subject ?? ""}`,
    );
    if (body) printText(`> ${body.replace(/\r?\n$/, "").replace(/\r\n?|\n/g, "\n> ")}`);
  }
}
