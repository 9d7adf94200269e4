import { describe, expect, test } from "vitest";
import { findCalendars } from "../../apps/bridge/src/providers/caldav/discover.ts";
import { caldavCalendar } from "../../apps/bridge/src/providers/caldav/provider.ts";
import { findRadicale } from "../support/radicale.ts";
import { caldavHarness, icalendar } from "./calendar-harnesses.ts";
import { between, calendarSuite, conditionalDeleteTest, useCalendar } from "./calendar-suite.ts";

describe.skipIf(!findRadicale())("a CalDAV calendar on Radicale", () => {
  const world = useCalendar(caldavHarness);
  const put = (name, ...lines) =>
    world.account.request(
      "PUT",
      world.path + encodeURIComponent(name),
      icalendar("BEGIN:VEVENT", "UID:one", ...lines, "END:VEVENT"),
    );
  calendarSuite(world);
  conditionalDeleteTest(world);

  test("says that Radicale itself invites nobody", async () => {
    const url = world.harness.radicale.url + world.path;
    expect(await caldavCalendar({ ...world.settings, url }, world.address, "").check()).toMatchObject({
      sendsInvitations: false,
    });
  });

  test("finds an event of several days that has begun, and gives its length as a DURATION", async () => {
    await put("trip.ics", "DTSTART;VALUE=DATE:20270301", "DURATION:P3W");
    expect(await world.lines(between("2027-03-20", "2027-03-21"))).toEqual(["2027-03-01 2027-03-22"]);
  });

  test("deletes an occurrence under an odd name, and keeps what it does not understand", async () => {
    const name = "a b?#%41&ü@example.org.ics";
    const kept = ["X-COLOUR;X-SHADE=dark:red", "BEGIN:VALARM", "ACTION:AUDIO", "TRIGGER:-PT5M", "END:VALARM"];
    await put(name, "DTSTART:20270301T100000", "RRULE:FREQ=DAILY;COUNT=2", ...kept);
    await world.remove((await world.events())[0].ref);
    expect(await world.lines()).toEqual(["2027-03-02T09:00 2027-03-02T09:00"]);
    const stored = await world.account.request("GET", world.path + encodeURIComponent(name));
    expect(stored.split("\r\n")).toEqual(
      expect.arrayContaining([...kept, "EXDATE:20270301T100000", "SEQUENCE:1"]),
    );
  });

  test("finds the calendars of events from the server, the principal or one calendar", async () => {
    const { url } = world.harness.radicale;
    const home = await world.account.addCalendar("Home");
    await world.account.addCalendar("Chores", { holds: "VTODO" });
    const work = { url: url + world.path, name: "Work" };
    const from = (path) => findCalendars({ ...world.settings, url: url + path });
    for (const path of ["", world.account.home]) {
      const found = await from(path);
      expect(found.sort((one, other) => one.name.localeCompare(other.name))).toEqual([
        { url: url + home, name: "Home" },
        work,
      ]);
    }
    expect(await from(world.path)).toEqual([work]);
    expect(await from(world.path.slice(0, -1))).toEqual([work]);
  });

  test("refuses a wrong password, and an address that is no calendar", async () => {
    await expect(findCalendars({ ...world.settings, password: "wrong" })).rejects.toMatchObject({
      fault: "sign_in",
    });
    const url = world.standIn.url + world.account.home;
    await expect(caldavCalendar({ ...world.settings, url }, world.address, "").check()).rejects.toThrow(
      "not a calendar",
    );
  });
});
