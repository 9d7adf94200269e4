#!/usr/bin/env node
import { runCommand } from "./command.ts";

// A reader such as `head` may close the pipe early, which is no failure, and must not end a relay.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

process.exitCode = await runCommand(process.argv.slice(2), process);
