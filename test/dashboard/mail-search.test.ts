import { expect, it } from "vitest";
import { button, codeIn, describeInChromium, field, link, shown, useDashboard } from "../support/browser.ts";
import { auditScreen } from "./audit-screen.ts";

const PHONE = { width: 375, height: 720 };
const PASSPHRASE = "a passphrase for searching";

const rows = (page) => page.locator(".mail-list li a");
const subjects = (page) => page.locator(".mail-subject").allInnerTexts();
const expectSubjects = (page, expected) =>
  expect.poll(() => subjects(page), { timeout: 30_000 }).toEqual(expected);
const rowNamed = (page, subject) => rows(page).filter({ has: page.getByText(subject, { exact: true }) });
const searches = (page) => page.requests.filter((request) => request.url().endsWith("/mail/search"));
const notedRow = (page) => page.evaluate(() => history.state?.row?.id);
const expectInView = (row) =>
  expect
    .poll(
      () =>
        row.evaluate((item) => {
          const { x, y, width, height } = item.getBoundingClientRect();
          return item.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }),
      { timeout: 30_000 },
    )
    .toBe(true);

describeInChromium("searching mail", () => {
  const world = useDashboard({ env: { DAILY_SEND_LIMIT: "0", CALLS_PER_MINUTE: "0", LOOP_LIMIT: "0" } });

  it("goes through a long inbox by itself, once, and keeps the place", async () => {
    const agent = await world.agent("archive", "finder");
    const [alice, bob] = [await world.agent("alice", "finder"), await world.agent("bob", "finder")];
    const send = (from, subject, more) =>
      from("send_message", { to: "archive", subject, body: "Nothing new to report today.", ...more });
    const attachments = [{ name: "invoice.txt", text: "42" }];
    await send(alice, "Invoice", { body: "<b>The zebra</b>\u{e0041} is\n\npaid", attachments });
    const { id } = await send(bob, "Sighting", { body: `${"Grass and more grass. ".repeat(20)}A zebra.` });
    await agent("read_message", { id });
    // More than one step of a search takes in.
    for (let at = 1; at <= 510; at++) await send(bob, `Report ${at}`);

    const page = await world.signedIn("finder");
    await page.goto("/agents/archive/inbox");
    const entries = await page.evaluate(() => history.length);
    await field(page, "Words to find").pressSequentially("ZEBRA");
    await shown(page, "2 messages found");
    await expectSubjects(page, ["Sighting", "Invoice"]);
    expect(await rowNamed(page, "Invoice").innerText()).toMatch(/<b>The zebra<\/b>⟨invisible: .*⟩ is paid/);
    await rowNamed(page, "Invoice").getByRole("img", { name: "1 file" }).waitFor();
    expect(await page.evaluate(() => history.length)).toBe(entries);
    await auditScreen(page, "mail-search");

    const asked = searches(page).length;
    await send(alice, "Another zebra");
    await shown(page, "The mail has changed since this search.");
    expect(searches(page)).toHaveLength(asked);
    await auditScreen(page, "mail-search-outdated");
    await button(page, "Search again").click();
    await expectSubjects(page, ["Another zebra", "Sighting", "Invoice"]);

    await field(page, "Unread").check();
    await expectSubjects(page, ["Another zebra", "Invoice"]);
    await field(page, "Has files").check();
    await rowNamed(page, "Invoice").click();
    await page.reload();
    await link(page, "Back to inbox").click();
    await expectSubjects(page, ["Invoice"]);
    expect(await field(page, "Words to find").inputValue()).toBe("ZEBRA");
    await field(page, "Sender").fill("@Bob");
    await shown(page, "No match in the inbox");
    await auditScreen(page, "mail-search-empty");
    await field(page, "Words to find").fill('""');
    await shown(page, "The search has nothing to look for.");
    await button(page, "Clear search").click();
    expect(await field(page, "Sender").inputValue()).toBe("");

    await page.setViewportSize(PHONE);
    for (const count of [25, 50]) {
      await expect.poll(() => rows(page).count(), { timeout: 30_000 }).toBe(count);
      await button(page, "Show older").click();
    }
    const row = rowNamed(page, "Report 445");
    for (const goBack of [() => link(page, "Back to inbox").click(), () => page.goBack()]) {
      await row.click();
      await page.reload();
      await page.getByRole("article").waitFor();
      await goBack();
      await expectInView(row);
      expect(await row.evaluate((item) => item === document.activeElement)).toBe(true);
    }

    await page.setViewportSize({ width: 1280, height: 800 });
    const opened = await notedRow(page);
    const scrolledTo = rowNamed(page, "Report 480");
    await scrolledTo.evaluate((item) => item.scrollIntoView({ block: "center" }));
    await expect.poll(() => notedRow(page), { timeout: 30_000 }).not.toBe(opened);
    await page.reload();
    await expectInView(scrolledTo);
    await expect.poll(() => rows(page).count(), { timeout: 30_000 }).toBe(75);

    await page.goto("/agents/alice/sent");
    await field(page, "Recipient").fill("ARCHIVE@agentmail");
    await shown(page, "2 messages found");
    await send(alice, "A short search follows the mail");
    await shown(page, "3 messages found");
    await auditScreen(page, "mail-search-sent");
  });

  it("searches passphrase mail in the browser, and tells the relay none of the words", async () => {
    const page = await world.signedIn("keeper");
    await link(page, "New agent").click();
    await field(page, "Handle").fill("guarded");
    await page.getByRole("radio", { name: "A passphrase" }).check();
    for (const label of ["New passphrase", "Repeat it"]) await field(page, label).fill(PASSPHRASE);
    await button(page, "Create agent").click();
    await codeIn(page, "API key");
    const peer = await world.agent("peer", "keeper");
    for (const body of ["An okapi", "A giraffe"])
      await peer("send_message", { to: "guarded", subject: body.slice(-3), body });
    async function openMail() {
      await field(page, "Passphrase").fill(PASSPHRASE);
      await button(page, "Open").click();
    }

    await page.goto("/agents/guarded/inbox");
    await expectSubjects(page, ["Sealed", "Sealed"]);
    await openMail();
    await field(page, "Words to find").fill("okapi");
    await expectSubjects(page, ["api"]);
    await page.reload();
    await shown(page, "Open this mail to go on with your search");
    await auditScreen(page, "mail-search-closed");
    await openMail();
    await shown(page, "An okapi");
    await expectSubjects(page, ["api"]);

    const sent = page.requests.map((request) => [request.url(), request.headers(), request.postData()]);
    expect(JSON.stringify(sent)).toContain("fetch_bodies");
    expect(JSON.stringify(sent)).not.toContain("okapi");
    await button(page, "Close mail").click();
    await expectSubjects(page, ["Sealed", "Sealed"]);
    expect(JSON.stringify(await page.evaluate(() => history.state))).not.toContain("okapi");
  });
});
