// Started as a thread, this reads. Started as a process, it starts itself as a thread, and watches over that.
import { parentPort } from "node:worker_threads";
import type { Job } from "./isolation/job.ts";
import { runWatchdog } from "./isolation/watchdog.ts";
import type { Reader } from "./mail.ts";

function run(reader: Reader, job: Job) {
  if (job.method === "head") return reader.head(...job.args);
  if (job.method === "mail") return reader.mail(...job.args);
  if (job.method === "attachment") return reader.attachment(...job.args);
  return reader.text(...job.args);
}

if (parentPort) {
  const port = parentPort;
  const reader = (await import("./reader.ts")).inThreadReader();
  port.on("message", async (job: Job) => port.postMessage(await run(reader, job)));
  port.postMessage("ready");
} else {
  runWatchdog(new URL(import.meta.url), JSON.parse(process.argv[2] ?? ""));
}
