// What other servers and programs write, and Radicale would refuse or tidy. `fetch` is replaced, so nothing is sent.

import { afterEach, describe, expect, test, vi } from "vitest";
import { findCalendars } from "../../apps/bridge/src/providers/caldav/discover.ts";
import { caldavCalendar } from "../../apps/bridge/src/providers/caldav/provider.ts";
import { icalendar } from "./calendar-harnesses.ts";
import { BERLIN, between, LUNCH, lineOf, MARCH, newKey } from "./calendar-suite.ts";

const CALENDAR = "https://dav.example.com/work/";
const OWNER = "me@example.com";
const SETTINGS = { url: CALENDAR, user: "me", password: "secret" };

afterEach(() => vi.unstubAllGlobals());

/** By "METHOD url". Gives the requests as they come. */
function serve(routes) {
  const requests = [];
  vi.stubGlobal("fetch", async (url, { method, body }) => {
    requests.push({ line: `${method} ${url}`, body });
    const route = routes[`${method} ${url}`];
    return route?.() ?? new Response(null, { status: method === "PUT" || method === "DELETE" ? 204 : 404 });
  });
  return requests;
}

const xml = (text) => () => new Response(text, { status: 207 });
const resource = (href, properties) =>
  `<D:response><D:href>${href}</D:href><D:propstat><D:prop>${properties}</D:prop><D:status>HTTP/1.1 200 OK</D:status></D:propstat></D:response>`;
const listing = (...resources) => xml(`<D:multistatus xmlns:D="DAV:">${resources.join("")}</D:multistatus>`);
const link = (name, ...hrefs) =>
  `<${name}>${hrefs.map((href) => `<D:href>${href}</D:href>`).join("")}</${name}>`;
const redirect = (location) => () => new Response(null, { status: 301, headers: { location } });
const vevent = (...lines) => ["BEGIN:VEVENT", "UID:one", ...lines, "END:VEVENT"];
const provider = () => caldavCalendar(SETTINGS, OWNER, "");

function hold(objects, routes = {}) {
  const texts = objects.map((lines) => icalendar(...lines));
  const data = (text) => `<calendar-data><![CDATA[${text}]]></calendar-data>`;
  return serve({
    [`REPORT ${CALENDAR}`]: listing(...texts.map((text, name) => resource(`/work/${name}.ics`, data(text)))),
    ...Object.fromEntries(
      texts.map((text, name) => [`GET ${CALENDAR}${name}.ics`, () => new Response(text)]),
    ),
    ...routes,
  });
}

async function read(objects, period = MARCH, zone = BERLIN) {
  hold(objects);
  const { events, unreadable } = await provider().events(period, zone);
  const lines = events.map((event) => lineOf(event).replaceAll("2027-", "")).sort();
  return { events, unreadable, lines };
}

const observance = (kind, from, to, rule) => [
  ...[`BEGIN:${kind}`, `DTSTART:16010101T0${kind === "DAYLIGHT" ? 2 : 3}0000`],
  ...[
    `TZOFFSETFROM:${from}`,
    `TZOFFSETTO:${to}`,
    ...(rule ? [`RRULE:FREQ=YEARLY;${rule}`] : []),
    `END:${kind}`,
  ],
];
const vtimezone = (tzid, ...observances) => [
  "BEGIN:VTIMEZONE",
  `TZID:${tzid}`,
  ...observances.flat(),
  "END:VTIMEZONE",
];
const fixedZone = (tzid, offset) => vtimezone(tzid, observance("STANDARD", offset, offset));
const europeanZone = (tzid, end = "") =>
  vtimezone(
    tzid,
    observance("STANDARD", "+0200", "+0100", `BYDAY=-1SU;BYMONTH=10${end}`),
    observance("DAYLIGHT", "+0100", "+0200", `BYDAY=-1SU;BYMONTH=3${end}`),
  );
const START = "DTSTART:20270310T090000Z";

describe("times", () => {
  test.each([
    ["no end", [START], ["03-10T09:00 03-10T09:00"]],
    ["a date without an end", ["DTSTART;VALUE=DATE:20270310"], ["03-10 03-11"]],
    ["a date that does not say so", ["DTSTART:20270310", "DTEND:20270310"], ["03-10 03-11"]],
    [
      "a day over a change",
      [`DTSTART;TZID=${BERLIN}:20270327T120000`, "DURATION:P1D"],
      ["03-27T11:00 03-28T10:00"],
    ],
    [
      "24 hours over a change",
      [`DTSTART;TZID=${BERLIN}:20270327T120000`, "DURATION:PT24H"],
      ["03-27T11:00 03-28T11:00"],
    ],
    [
      "an end in another zone",
      [`DTSTART;TZID=${BERLIN}:20270310T100000`, "DTEND;TZID=Eastern Standard Time:20270310T120000"],
      ["03-10T09:00 03-10T17:00"],
    ],
    [
      "a prefixed zone",
      ["DTSTART;TZID=/mozilla.org/20070129_1/Asia/Tokyo:20270310T100000"],
      ["03-10T01:00 03-10T01:00"],
    ],
    [
      "added and excluded dates",
      [
        START,
        "DURATION:PT1H",
        "RDATE:20270311T090000Z,20270312T090000Z",
        "RDATE;VALUE=PERIOD:20270313T090000Z/PT2H",
      ]
        .concat("RDATE;VALUE=PERIOD:20270314T090000Z/20270314T120000Z", "EXDATE;VALUE=DATE:20270310")
        .concat(`EXDATE;TZID=${BERLIN}:20270311T100000`),
      ["03-12T09:00 03-12T10:00", "03-13T09:00 03-13T11:00", "03-14T09:00 03-14T12:00"],
    ],
    [
      "an UNTIL in UTC that is the last start",
      ["DTSTART;TZID=Asia/Tokyo:20270310T100000", "RRULE:FREQ=DAILY;UNTIL=20270311T010000Z"],
      ["03-10T01:00 03-10T01:00", "03-11T01:00 03-11T01:00"],
    ],
    [
      "an UNTIL that is a date",
      [START, "RRULE:FREQ=DAILY;UNTIL=20270311"],
      ["03-10T09:00 03-10T09:00", "03-11T09:00 03-11T09:00"],
    ],
    [
      "a long occurrence that began before",
      ["DTSTART:20260201", "DURATION:P40D", "RRULE:FREQ=YEARLY"],
      ["02-01 03-13"],
    ],
    ["a birthday since the year 1", ["DTSTART;VALUE=DATE:00010310", "RRULE:FREQ=YEARLY"], ["03-10 03-11"]],
    ["a day that never comes", ["DTSTART:20200101T090000Z", "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"], []],
  ])("reads %s", async (_, properties, lines) => {
    expect(await read([vevent(...properties)])).toMatchObject({ lines, unreadable: 0 });
  });

  test("puts a floating time where the zone does, under one ref", async () => {
    const floating = [vevent("DTSTART:20270310T100000", "DTEND:20270310T110000", "RRULE:FREQ=YEARLY")];
    const [berlin, tokyo] = [await read(floating), await read(floating, MARCH, "Asia/Tokyo")];
    expect([berlin.lines, tokyo.lines]).toEqual([["03-10T09:00 03-10T10:00"], ["03-10T01:00 03-10T02:00"]]);
    expect(tokyo.events[0].ref).toBe(berlin.events[0].ref);
  });

  test.each(["Customized Time Zone", "W. Europe Standard Time", BERLIN])(
    "reads hours that are skipped or come twice in %s",
    async (tzid) => {
      const daily = [
        [europeanZone(tzid), vevent(`DTSTART;TZID=${tzid}:20200101T023000`, "RRULE:FREQ=DAILY")],
      ];
      const starts = async (from, to) =>
        (await read(daily, between(from, to))).lines.map((line) => line.slice(0, 11));
      expect(await starts("2027-03-27", "2027-03-30")).toEqual(["03-27T01:30", "03-28T01:30", "03-29T00:30"]);
      expect(await starts("2027-10-30", "2027-11-02")).toEqual(["10-30T00:30", "10-31T00:30", "11-01T01:30"]);
    },
  );

  test("keeps the last offset of a zone whose changes have ended", async () => {
    const zone = europeanZone("Own", ";UNTIL=20110601T000000Z");
    expect((await read([[zone, vevent("DTSTART;TZID=Own:20270310T100000")]])).lines).toEqual([
      "03-10T08:00 03-10T08:00",
    ]);
  });

  test("lets no object's zone affect another's, nor overrule IANA's", async () => {
    const at = (tzid, title) => vevent(`DTSTART;TZID=${tzid}:20270310T100000`, `SUMMARY:${title}`);
    const { lines, unreadable } = await read([
      [fixedZone("Own", "+0500"), at("Own", "a")],
      [fixedZone("Own", "-0330"), at("Own", "b")],
      [at("Own", "c")],
      [fixedZone(BERLIN, "+0900"), at(BERLIN, "d")],
    ]);
    expect(lines.map((line) => line.slice(18))).toEqual(["05:00 a", "09:00 d", "13:30 b"]);
    expect(unreadable).toBe(1);
  });

  const ALL = (count) => [...Array(count).keys()].join(",");
  test.each([
    ["every second", vevent(START, "RRULE:FREQ=SECONDLY")],
    ["every minute", vevent(START, "RRULE:FREQ=MINUTELY")],
    [
      "every second of a year",
      vevent(
        START,
        `RRULE:FREQ=YEARLY;BYDAY=MO,TU,WE;BYHOUR=${ALL(24)};BYMINUTE=${ALL(60)};BYSECOND=${ALL(60)}`,
      ),
    ],
    ["a second that never comes", vevent(START, "RRULE:FREQ=SECONDLY;INTERVAL=2;BYSECOND=1")],
    ["a count since the year 1", vevent("DTSTART:00010101T090000Z", "RRULE:FREQ=HOURLY;COUNT=999999999")],
    ["a rule without a frequency", vevent(START, "RRULE:COUNT=2")],
    ["another calendar's rule", vevent(START, "RRULE:RSCALE=HEBREW;FREQ=YEARLY")],
    ["an EXRULE", vevent(START, "RRULE:FREQ=DAILY", "EXRULE:FREQ=WEEKLY")],
    ["a change to all that follow", vevent(START, "RECURRENCE-ID;RANGE=THISANDFUTURE:20270310T090000Z")],
    ["no start", vevent("SUMMARY:x")],
    ["30 February", vevent("DTSTART:20270230T090000Z")],
    ["an end before the start", vevent(START, "DTEND:20270309T090000Z")],
    ["no end in sight", vevent(START, "DURATION:P99999999999W")],
    ["two events", [...vevent(START), ...vevent(START)]],
    ["a broken line", vevent(START, "nonsense")],
    ["a flood of parameters", vevent(START, `X${";a=b".repeat(500_000)}:c`)],
    [
      "a zone that changes every second",
      [
        ...vtimezone("Own", observance("STANDARD", "+0100", "+0200", "FREQ=SECONDLY")),
        ...vevent("DTSTART;TZID=Own:20270310T100000"),
      ],
    ],
  ])("counts an event with %s as unreadable, and gives the others", async (_, lines) => {
    expect(await read([lines, vevent(START)])).toMatchObject({
      lines: ["03-10T09:00 03-10T09:00"],
      unreadable: 1,
    });
  });

  test("still reads ordinary events once many others have used up a call's work", async () => {
    const hostile = Array(300).fill(
      vevent(START, `RRULE:FREQ=YEARLY;BYDAY=MO;BYHOUR=${ALL(24)};BYMINUTE=${ALL(60)};BYSECOND=${ALL(60)}`),
    );
    const costly = vevent("DTSTART:19000101T090000Z", "RRULE:FREQ=DAILY;COUNT=99999");
    expect((await read([costly])).unreadable).toBe(0);
    const { events, unreadable } = await read([...hostile, costly, vevent(START, "RRULE:FREQ=DAILY")]);
    expect([events.length, unreadable]).toEqual([22, 301]);
  });
});

describe("people", () => {
  const ALIAS = "me@cloud.example";
  const PRINCIPAL = {
    [`PROPFIND ${CALENDAR}`]: listing(resource("/work/", link("D:current-user-principal", "/42/principal/"))),
    "PROPFIND https://dav.example.com/42/principal/": listing(
      resource("/42/principal/", link("calendar-user-address-set", "/42/principal/", `mailto:${ALIAS}`)),
    ),
  };
  const ANN = "ORGANIZER:MAILTO:Ann@example.org";
  const writes = (requests) => requests.filter(({ line }) => /^(PUT|DELETE)/.test(line));

  test("reads Outlook's mark for free time", async () => {
    const marked = (status) => vevent(START, "TRANSP:OPAQUE", `X-MICROSOFT-CDO-BUSYSTATUS:${status}`);
    const { events } = await read(["FREE", "WORKINGELSEWHERE", "OOF"].map(marked));
    expect(events.map(({ isFree }) => isFree)).toEqual([true, true, false]);
  });

  test("frees the time of the owner's own event only if the owner has declined it", async () => {
    const declinedBy = (address) =>
      vevent(START, `ORGANIZER:mailto:${OWNER}`, `ATTENDEE;PARTSTAT=DECLINED:mailto:${address}`);
    expect((await read([OWNER, "bob@example.org"].map(declinedBy))).events).toMatchObject([
      { response: null, isFree: true },
      { response: null, isFree: false },
    ]);
  });

  test("knows the owner by every address that the server does", async () => {
    const guest = "ATTENDEE;EMAIL=bob@example.org:/77/principal/";
    const declined = vevent(START, ANN, `ATTENDEE;PARTSTAT=DECLINED:mailto:${ALIAS.toUpperCase()}`);
    hold([declined, vevent(START, "ORGANIZER:/42/principal/", `ATTENDEE:mailto:${ALIAS}`, guest)], PRINCIPAL);
    expect((await provider().events(MARCH, BERLIN)).events.map(({ response }) => response)).toEqual([
      "declined",
      null,
    ]);
    expect((await provider().removal("1.ics", BERLIN)).told).toEqual(["bob@example.org"]);
  });

  test("invites in a name that the server knows, and lets no address start a line", async () => {
    const requests = hold([], PRINCIPAL);
    await provider().create(
      { ...LUNCH, attendees: ["a@example.org\r\nATTENDEE:mailto:eve@example.org"] },
      newKey(),
    );
    const [{ body }] = writes(requests);
    expect(body).toContain(`\r\nORGANIZER:mailto:${ALIAS}\r\n`);
    expect(body.match(/^ATTENDEE/gm)).toHaveLength(2);
  });

  test("reads and deletes invitations to single occurrences of a series", async () => {
    const only = (day) => vevent(`RECURRENCE-ID:202703${day}T090000Z`, `DTSTART:202703${day}T100000Z`, ANN);
    for (const [days, method] of [
      [[10, 17], "PUT"],
      [[10], "DELETE"],
    ]) {
      const requests = hold([days.flatMap(only)]);
      const { events } = await provider().events(MARCH, BERLIN);
      expect(events).toHaveLength(days.length);
      const { told, version } = await provider().removal(events[0].ref, BERLIN);
      expect(told).toEqual(["ann@example.org"]);
      await provider().remove(events[0].ref, version);
      const body = method === "PUT" ? icalendar(only(17)) : undefined;
      expect(writes(requests)).toEqual([{ line: `${method} ${CALENDAR}0.ics`, body }]);
    }
  });

  test("reads and deletes an occurrence whose properties have the wrong types", async () => {
    const requests = hold([
      vevent(START, "RRULE:FREQ=WEEKLY", "ATTENDEE;VALUE=RECUR:x", "SEQUENCE;VALUE=DATE:1"),
    ]);
    const [{ ref, attendees }] = (await provider().events(MARCH, BERLIN)).events;
    expect(attendees).toEqual([]);
    await provider().remove(ref, (await provider().removal(ref, BERLIN)).version);
    expect(writes(requests)[0].body.match(/^SEQUENCE.*/gm)).toEqual(["SEQUENCE:1"]);
  });

  test("changes no other line of a series when it deletes an occurrence", async () => {
    const series = [
      ...["DTSTART:20270310", "RRULE:FREQ=WEEKLY;BYDAY=WE;", "EXDATE:20270324", ANN],
      ...['X-PLACE;VALUE=URI;X-ADDRESS="One\\nTwo":geo:1,2', "DESCRIPTION:Folded\r\n END:VEVENT"],
    ];
    const alarm = ["BEGIN:VALARM", "ACTION:AUDIO", "TRIGGER:-PT5M", "END:VALARM"];
    const moved = (from, to) => vevent(`RECURRENCE-ID:202703${from}`, `DTSTART:202703${to}`, ANN, ...alarm);
    const zone = fixedZone("Own", "+0500");
    const requests = hold([[zone, moved(17, 18), vevent(...series, ...alarm), moved(31, 30)]]);
    const { ref } = (await provider().events(MARCH, BERLIN)).events.find(
      ({ span }) => span.start === "2027-03-18",
    );
    await provider().remove(ref, (await provider().removal(ref, BERLIN)).version);
    expect(writes(requests)[0].body).toBe(
      icalendar(zone, vevent(...series, "EXDATE;VALUE=DATE:20270317", ...alarm), moved(31, 30)),
    );
  });

  test("leaves SEQUENCE alone in someone else's series", async () => {
    const series = [START, "RRULE:FREQ=WEEKLY", ANN, "SEQUENCE:3"];
    const requests = hold([vevent(...series)]);
    const [{ ref }] = (await provider().events(MARCH, BERLIN)).events;
    await provider().remove(ref, (await provider().removal(ref, BERLIN)).version);
    expect(writes(requests)[0].body).toBe(icalendar(vevent(...series, "EXDATE:20270310T090000Z")));
  });
});

describe("answers", () => {
  test.each([
    ["a web page", () => new Response("<html>Sign in</html>")],
    ["a list that breaks off", xml(`<D:multistatus>${resource("/work/", "")}`)],
    [
      "a list that the server cut",
      listing("<response><href>/work/</href><status>HTTP/1.1 507 Full</status></response>"),
    ],
    ["a redirect", redirect("https://other.example.com/work/")],
  ])("does not take %s for an empty calendar", async (_, answer) => {
    serve({ [`REPORT ${CALENDAR}`]: answer });
    await expect(provider().events(MARCH, BERLIN)).rejects.toMatchObject({ fault: "refused" });
  });

  test("fetches what is listed without its text, and only from the calendar", async () => {
    const hrefs = ["/work", "https://other.example.net/private/0.ics", "/work/..%2Fprivate%2F1.ics"];
    const requests = hold([vevent(START)], {
      [`REPORT ${CALENDAR}`]: listing(...hrefs.map((href) => resource(href, ""))),
    });
    expect(await provider().events(MARCH, BERLIN)).toMatchObject({
      events: [{ ref: "0.ics" }],
      unreadable: 1,
    });
    expect(requests.map(({ line }) => line).filter((line) => !line.endsWith(CALENDAR))).toEqual([
      `GET ${CALENDAR}0.ics`,
    ]);
  });

  test.each(["http://dav.example.com/", "https://me:secret@dav.example.com/", "dav.example.com"])(
    "sends nothing to %s",
    async (url) => {
      const requests = serve({});
      expect(() => caldavCalendar({ ...SETTINGS, url }, OWNER, "")).toThrow("calendar's address");
      await expect(findCalendars({ ...SETTINGS, url })).rejects.toThrow("calendar's address");
      expect(requests).toEqual([]);
    },
  );
});

describe("discovery", () => {
  const calendar = (href) =>
    resource(
      href,
      "<D:resourcetype><D:collection/><calendar/></D:resourcetype><D:displayname>R &amp; D</D:displayname>",
    );

  function serveHome(front, home) {
    return serve({
      [`PROPFIND ${front}`]: listing(resource("/", link("D:current-user-principal", "/42/principal/"))),
      [`PROPFIND ${front}42/principal/`]: listing(
        resource("/42/principal/", link("calendar-home-set", home)),
      ),
      [`PROPFIND ${new URL(home)}`]: listing(resource("/42/", ""), calendar("/42/work/")),
    });
  }

  test("follows the home to another host of the same domain, as iCloud's is", async () => {
    serveHome("https://caldav.example.com/", "https://p42-caldav.example.com:443/42/");
    expect(await findCalendars({ ...SETTINGS, url: "https://caldav.example.com" })).toEqual([
      { url: "https://p42-caldav.example.com/42/work/", name: "R & D" },
    ]);
  });

  test.each([
    ["https://caldav.example.com/", "https://example.net/42/"],
    ["https://caldav.example.com/", "http://p42.example.com/42/"],
    ["https://example.co.uk/", "https://other.co.uk/42/"],
    ["https://mine.duckdns.org/", "https://other.duckdns.org/42/"],
    ["https://192.0.2.1/", "https://192.0.2.2/42/"],
  ])("does not take the password from %s to %s", async (url, home) => {
    const requests = serveHome(url, home);
    await expect(findCalendars({ ...SETTINGS, url })).rejects.toThrow("where the password was not sent");
    expect(requests.filter(({ line }) => !line.includes(url))).toEqual([]);
  });

  test.each([
    ["is missing, as Fastmail's is", undefined],
    ["leads to a sign-in, as Nextcloud's may", redirect("https://login.example.net/")],
    ["redirects without an end", redirect("/")],
  ])("asks the well-known address when the front page %s", async (_, front) => {
    const at = (path) => `PROPFIND https://example.com${path}`;
    serve({
      [at("/")]: front,
      [at("/.well-known/caldav")]: redirect("/dav/"),
      [at("/dav/")]: listing(resource("/dav/", link("D:current-user-principal", "/dav/me/"))),
      [at("/dav/me/")]: listing(resource("/dav/me/", link("calendar-home-set", "/dav/home/"))),
      [at("/dav/home/")]: listing(calendar("/dav/home/work/")),
    });
    expect(await findCalendars({ ...SETTINGS, url: "https://example.com/" })).toEqual([
      { url: "https://example.com/dav/home/work/", name: "R & D" },
    ]);
  });
});
