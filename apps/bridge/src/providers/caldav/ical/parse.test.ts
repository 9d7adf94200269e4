import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { newBudget } from "./budget.ts";
import { parseCalendar } from "./parse.ts";

test("an empty RRULE is an event that does not repeat", () => {
  const calendar = parseCalendar(readFileSync("test/fixtures/mail/rrule-empty.ics", "utf8"), newBudget()());
  const event = calendar.getFirstSubcomponent("vevent");
  expect([String(event.getFirstPropertyValue("dtstart")).slice(0, 10), event.hasProperty("rrule")]).toEqual([
    "2027-03-26",
    false,
  ]);
});
