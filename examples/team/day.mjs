// A planner, three workers and a reviewer get through a day. docs/guides/team.md has the steps.
//
//   node examples/team/day.mjs FOLDER_OF_KEYS
import { fork } from "node:child_process";
import { EventEmitter, on, once } from "node:events";
import { connect, RELAY } from "./agent.mjs";
import { review } from "./reviewer.mjs";

const WORKERS = ["worker-1", "worker-2", "worker-3"];
const folder = process.argv[2];

function fail(error) {
  console.error(error.message);
  process.exit(1);
}
process.on("uncaughtException", fail);
if (!folder) fail(new Error("Name the folder of the agents' keys: node examples/team/day.mjs FOLDER"));

const [planner, reviewer] = [await connect(folder, "planner"), await connect(folder, "reviewer")];

// Only the story needs this channel, to kill a worker at the right moment. The work itself goes by mail.
const story = new EventEmitter();
const processes = new Map();

function startWorker(name) {
  const child = fork(new URL("worker.mjs", import.meta.url), [folder, name, reviewer.address]);
  child.on("message", ({ event, ...detail }) => story.emit(event, { name, ...detail }));
  const ended = once(child, "exit").then(([status]) => status && fail(new Error(`${name} failed.`)));
  processes.set(name, { child, ended });
}

async function nth(count, event) {
  let seen = 0;
  for await (const [detail] of on(story, event)) if (++seen === count) return detail;
}

async function handOut(subject, body, attachments) {
  planner.say(`hands out "${subject}"`);
  return planner.call("send_message", { to: WORKERS, task: true, subject, body, attachments });
}

const stateOf = async ({ id }) => (await planner.call("list_tasks")).tasks.find((task) => task.id === id);

async function raceAndCrash() {
  const midway = Promise.all([nth(10, "step"), nth(2, "lost")]);
  const task = await handOut("Port the payment module", "Send each diff to the reviewer, and report to me.");
  const [{ name }] = await midway;
  const { child, ended } = processes.get(name);
  child.kill("SIGKILL");
  await ended;
  const { state, holder } = await stateOf(task);
  planner.say(`sees ${name} killed. The task is still ${state} by ${holder}`);

  startWorker(name);
  let reports = 0;
  for await (const { id, thread_id } of planner.incoming(planner.start)) {
    const { body } = await planner.call("read_message", { id });
    if (thread_id === task.thread_id)
      return planner.say(`has had ${reports} status reports, and now: ${body}`);
    reports += 1;
  }
}

async function logAndScreenshot() {
  const passed = "ok     checkout adds an item to the cart, and finds it there\n".repeat(25_000);
  const log = await planner.upload(
    "nightly.log",
    `${passed}FAILED refund: charge() was not awaited\n${passed}`,
  );
  const task = await handOut("Find why the nightly build fails", "The log is attached.", [log]);
  const { id, attachments } = await planner.receive({ thread_id: task.thread_id });
  const { image } = await planner.call("read_attachment", { id, name: attachments[0].name, as: "image" });
  planner.say(`looks at ${attachments[0].name}, which comes as an image block (${image.mimeType})`);

  const { thread_id } = await planner.call("send_message", {
    to: reviewer.address,
    subject: "Do the diffs fix this?",
    body: "See the finding below.",
    forward: id,
    expects_reply: true,
  });
  planner.say(`hears from the reviewer: ${(await planner.receive({ thread_id })).body}`);
}

async function askAndAnnounce() {
  const { thread_id } = await planner.call("send_message", {
    to: "human",
    subject: "Ship the payment module today?",
    body: "It is ported and reviewed, and it fixes the nightly build.",
    expects_reply: true,
  });
  planner.say(`asks you a question. Answer it at ${new URL("/inbox", RELAY)}`);
  const { body, trust } = await planner.receive({ thread_id });
  planner.say(`has your answer (trust: ${trust}), and tells everyone`);
  await planner.call("send_message", { to: "everyone", subject: "The decision", body });
}

const ready = nth(WORKERS.length, "ready");
for (const name of WORKERS) startWorker(name);
await ready;
await Promise.all([review(reviewer), raceAndCrash().then(logAndScreenshot)]);
await askAndAnnounce();
await Promise.all([...processes.values()].map(({ ended }) => ended));
reviewer.say(`reads: ${(await reviewer.receive({ from: planner.address })).body}`);
planner.say(`has ${(await planner.call("list_tasks")).tasks.length} tasks and questions left`);
process.exit();
