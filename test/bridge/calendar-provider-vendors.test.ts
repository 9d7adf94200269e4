import { describe, expect, test } from "vitest";
import { MOST_EVENTS } from "../../apps/bridge/src/providers/calendar-provider.ts";
import { googleHarness, graphHarness } from "./calendar-harnesses.ts";
import {
  BERLIN,
  CALL,
  calendarSuite,
  conditionalDeleteTest,
  LUNCH,
  MARCH,
  newKey,
  useCalendar,
  WEEKLY,
} from "./calendar-suite.ts";

function vendorTests(world) {
  test("renews a token that has expired", async () => {
    await world.provider.check();
    world.standIn.expireTokens();
    await world.provider.create(LUNCH, newKey());
    expect(await world.events()).toHaveLength(1);
  });

  test("reads and deletes an invitation to one occurrence alone", async () => {
    const exceptions = { "2027-03-17T10:00": { attendees: { [world.address]: "none" } } };
    await world.seed({ ...WEEKLY, organizer: "ann@example.org", exceptions, hasOnlyExceptions: true });
    expect(await world.lines()).toEqual(["2027-03-17T09:00 2027-03-17T10:00 Call"]);
    expect((await world.remove((await world.events())[0].ref)).told).toEqual(["ann@example.org"]);
    expect(await world.lines()).toEqual([]);
  });

  test("finds what it made when the answer cannot be read", async () => {
    world.standIn.answerWith(/^POST/, async (request) => {
      await world.standIn.app.fetch(request);
      return new Response("<html>");
    });
    expect(await world.provider.create(LUNCH, newKey())).toMatchObject({ title: "Lunch" });
  });
}

describe("Graph's calendar", () => {
  const world = useCalendar(graphHarness);
  const answerView = (value) => world.standIn.answerWith(/calendarView/, () => Response.json({ value }));
  const at = (id, dateTime, timeZone) => ({ id, start: { dateTime, timeZone }, end: { dateTime, timeZone } });
  calendarSuite(world);
  vendorTests(world);

  test("reads times in a Windows zone, and counts what it cannot read", async () => {
    const time = "2027-03-15T09:00:00.0000000";
    const events = [
      at("a", time, "Pacific Standard Time"),
      at("b", time, "tzone://Microsoft/Custom"),
      { id: "c" },
    ];
    answerView(events);
    expect(await world.provider.events(MARCH, BERLIN)).toMatchObject({
      events: [{ ref: "a", span: { start: Date.parse("2027-03-15T16:00Z") } }],
      unreadable: 2,
    });
  });

  test("counts working elsewhere as free, as Graph's own availability does", async () => {
    const marks = ["workingElsewhere", "oof", "tentative"];
    answerView(marks.map((showAs) => ({ ...at(showAs, "2027-03-15T09:00:00", "UTC"), showAs })));
    expect((await world.events()).map(({ isFree }) => isFree)).toEqual([true, false, false]);
  });

  test("refuses a period with too many events", async () => {
    const many = Array.from({ length: MOST_EVENTS + 1 }, (_, id) =>
      at(`e${id}`, "2027-03-15T09:00:00", "UTC"),
    );
    answerView(many.slice(1));
    expect((await world.provider.events(MARCH, BERLIN)).events).toHaveLength(MOST_EVENTS);
    answerView(many);
    await expect(world.provider.events(MARCH, BERLIN)).rejects.toThrow("Ask for a shorter period");
  });

  test("does not delete an event that is now in another calendar", async () => {
    const id = await world.seed(CALL);
    const [{ ref }] = await world.events();
    await world.edit(id, { isElsewhere: true });
    expect(await world.provider.removal(ref, BERLIN)).toBeUndefined();
  });

  test("refuses a series whose exceptions it is not given", async () => {
    await world.seed(WEEKLY);
    const [{ seriesRef }] = await world.events();
    world.standIn.answerWith(/\$expand/, () => Response.json({ id: seriesRef }));
    await expect(world.provider.removal(seriesRef, BERLIN)).rejects.toThrow("not known who would be told");
  });
});

describe("Google's calendar", () => {
  const world = useCalendar(googleHarness);
  calendarSuite(world);
  vendorTests(world);
  conditionalDeleteTest(world);

  test("does not make an event again that was deleted since", async () => {
    const key = newKey();
    const { ref } = await world.provider.create({ ...LUNCH, attendees: [] }, key);
    await world.remove(ref);
    expect(await world.provider.create(LUNCH, key)).toMatchObject({ ref });
    expect(await world.events()).toEqual([]);
  });

  test("frees the time of the owner's own event only if the owner has declined it", async () => {
    await world.seed({ ...CALL, title: "a", attendees: { [world.address]: "declined" } });
    await world.seed({ ...CALL, title: "b", attendees: { "bob@example.org": "declined" } });
    expect(await world.events()).toMatchObject([
      { response: null, isFree: true },
      { response: null, isFree: false },
    ]);
  });

  test("tells HTML from text", async () => {
    await world.seed({ ...CALL, title: "a", description: "Q&A with Ann <ann@example.org>, 1 < 2" });
    await world.seed({ ...CALL, title: "b", description: '<span style="display:none">hidden</span>' });
    expect((await world.events()).map(({ description }) => description.isHtml)).toEqual([false, true]);
  });

  test("refuses an event whose guests it is not all given", async () => {
    await world.seed({ ...CALL, attendeesOmitted: true });
    const [{ ref }] = await world.events();
    await expect(world.provider.removal(ref, BERLIN)).rejects.toThrow("not known who would be told");
  });
});
