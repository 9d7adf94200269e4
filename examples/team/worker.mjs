// A worker, in a process of its own. It remembers nothing: the relay knows what it holds. A model would do the jobs.
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "./agent.mjs";

const STEPS = 32;
const [folder, name, reviewer] = process.argv.slice(2);
// It ends with the day, however that ends.
process.on("disconnect", () => process.exit());
const me = await connect(folder, name);

async function portModule(task) {
  for (let step = 1; step <= STEPS; step++) {
    await sleep(20);
    // With these keys, a step that is done again after a crash sends nothing twice.
    await me.call("send_message", {
      to: reviewer,
      subject: `Diff ${step} of ${STEPS}`,
      body: "Ready for review.",
      attachments: [
        { name: `${step}.diff`, text: `-charge(${step})\n+await charge(${step})\n`.repeat(7_000) },
      ],
      idempotency_key: `${task.id} diff ${step}`,
    });
    await me.call("send_message", {
      to: task.from,
      subject: `Status: ${step} of ${STEPS}`,
      body: "On track.",
      idempotency_key: `${task.id} status ${step}`,
    });
    process.send({ event: "step", step });
  }
  return `Ported, in ${STEPS} diffs.`;
}

async function findFailure({ id, attachments: [log] }) {
  const found = await me.call("read_attachment", { id, name: log.name, query: "FAILED" });
  const line = found.lines[0].text;
  me.say(`asks the log for "FAILED", and gets: ${line}`);

  const { download_url } = await me.call("read_attachment", { id, name: log.name, as: "link" });
  const { byteLength } = await (await fetch(download_url)).arrayBuffer();
  me.say(`downloads all ${byteLength} bytes by link`);

  const picture = await readFile(new URL("../../docs/dashboard.png", import.meta.url));
  const attachments = [await me.upload("screenshot.png", picture)];
  await me.call("reply", { id, body: line, attachments });
}

async function work(id) {
  const task = await me.call("read_message", { id });
  const note = await (task.attachments.length > 0 ? findFailure(task) : portModule(task));
  me.say(`finishes "${task.subject}"`);
  await me.call("update_task", { id, action: "done", note });
}

async function claim({ id, subject }) {
  try {
    await me.call("update_task", { id, action: "claim" });
    me.say(`claims "${subject}"`);
    return true;
  } catch (error) {
    if (error.code !== "TASK_TAKEN" && error.code !== "TASK_CLOSED") throw error;
    me.say(`is too late for "${subject}": ${error.code}`);
    process.send({ event: "lost" });
    return false;
  }
}

process.send({ event: "ready" });
// The one call after a restart, or after a model's context was reset.
for (const task of (await me.call("list_tasks")).tasks.filter(({ holder }) => holder === me.address)) {
  me.say(`starts again, and list_tasks says that it holds "${task.subject}"`);
  await work(task.id);
}
for await (const row of me.incoming(me.start)) {
  if (row.task) {
    if (await claim(row)) await work(row.id);
  } else {
    me.say(`reads: ${(await me.call("read_message", { id: row.id })).body}`);
    process.exit();
  }
}
