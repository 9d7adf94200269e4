import type { Command } from "commander";
import { ASSETS } from "../../process/assets.ts";
import { io } from "../../process/io.ts";
import { keepHeapLean } from "../../process/lean-heap.ts";
import { stopSignal } from "../../process/stop-signal.ts";
import { keyInstructions, linkInstructions } from "../../terminal/instructions.ts";
import { printLines } from "../../terminal/print.ts";

async function runServe(options: { host?: string; port?: string; quiet?: boolean }): Promise<void> {
  keepHeapLean();
  // Listening first means that a signal during the start ends it cleanly too.
  const signal = stopSignal();
  const { serve } = await import("@agentmail/relay/node");
  const env = {
    ...process.env,
    HOST: options.host ?? process.env.HOST,
    PORT: options.port ?? process.env.PORT,
  };
  const output = io.stdout.isTTY ? "terminal" : "pipe";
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

  await (await import("./own-bridge.ts")).runOwnBridge(signal);
  await stop();
}

export default function declare(parent: Command): void {
  parent
    .command("serve")
    .description("run the relay, and the bridge that setup gave it")
    .option("--host <address>", "the address to listen on (default: HOST, or 127.0.0.1)")
    .option("--port <number>", "the port to listen on (default: PORT, or 7725)")
    .option("--quiet", "print no key or sign-in link, for output that is kept as a log")
    .action(runServe);
}
