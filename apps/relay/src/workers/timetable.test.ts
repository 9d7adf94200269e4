import { DAY, MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { timetable } from "./timetable.ts";

/** The minutes at which the cron trigger, which comes every ten, goes to the database. */
async function runsWithin(minutes, { uses = [], choreAt = Infinity, earlierRunAt } = {}) {
  const values = new Map();
  const start = Date.UTC(2030, 0, 1);
  let now = start;
  const store = {
    get: async (key) => values.get(key) ?? null,
    put: async (key, value) => values.set(key, value),
  };
  const times = timetable(store, () => now);
  if (earlierRunAt) await times.noteRun(start + earlierRunAt, Infinity);
  const runs = [];
  for (let minute = 0; minute <= minutes; minute++, now += MINUTE) {
    if (uses.includes(minute)) await times.noteUse();
    if (minute % 10 !== 0 || !(await times.isDue())) continue;
    runs.push(minute);
    await times.noteRun(now, minute < choreAt ? start + choreAt * MINUTE : Infinity);
  }
  return runs;
}

it("sends the cron trigger to an unused database twice a day", async () => {
  expect(await runsWithin(1_440)).toEqual([0, 720, 1_440]);
});

it("runs the chores after a use, and again if unannounced requests may have followed it", async () => {
  expect(await runsWithin(300, { uses: [61, 128] })).toEqual([0, 70, 130, 140]);
});

it("runs them when a retry or another chore is due", async () => {
  expect(await runsWithin(300, { choreAt: 125 })).toEqual([0, 130]);
});

it("is not held up by a run that is stamped in the future", async () => {
  expect(await runsWithin(60, { earlierRunAt: 365 * DAY })).toEqual([0]);
});
