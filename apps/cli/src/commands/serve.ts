import { serve } from "@agentmail/relay/node";
import { ASSETS } from "../assets.ts";
import { keyInstructions, linkInstructions } from "../client-setup.ts";
import { keepHeapLean } from "../lean-heap.ts";
import { stopSignal } from "../stop-signal.ts";
import { printLines } from "../terminal.ts";

export async function runServe(options: { host?: string; port?: string; quiet?: boolean }): Promise<void> {
  keepHeapLean();
  // Listening first means that a signal during the start ends it cleanly too.
  const stopAsked = stopSignal();
  const env = {
    ...process.env,
    HOST: options.host ?? process.env.HOST,
    PORT: options.port ?? process.env.PORT,
  };
  const output = process.stdout.isTTY ? "terminal" : "pipe";
  const { publicUrl, embeddedIn, firstAgent, ownerLink, stop } = await serve(env, ASSETS, {
    audience: options.quiet ? "log" : output,
    say: printLines,
  });

  const lines = [`AgentMail Relay is listening on ${publicUrl}`];
  if (embeddedIn) lines.push(`Its data is in ${embeddedIn}`);
  if (firstAgent) {
    lines.push(
      "",
      `Your first agent is ${firstAgent.address}.`,
      ...keyInstructions("agentmail", publicUrl, firstAgent.apiKey),
    );
  }
  if (ownerLink) lines.push("", ...linkInstructions(ownerLink));
  else lines.push("", "The dashboard is at that address. For a sign-in link, run: agentmail login-link");
  printLines(...lines, "", "Add an agent with: agentmail agents create HANDLE");

  await stopAsked;
  await stop();
}
