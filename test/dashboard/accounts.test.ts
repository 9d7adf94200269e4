import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import {
  button,
  codeIn,
  describeInChromium,
  dialog,
  dialogClosed,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";

async function flip(page, name) {
  await page.getByRole("switch", { name }).click();
  await page.getByRole("switch", { name, checked: true }).and(page.locator('[aria-busy="false"]')).waitFor();
}

describeInChromium("accounts", () => {
  const world = useDashboard({ env: { DAILY_SEND_LIMIT: "0", LOOP_LIMIT: "0" } });
  const note = (to, more) => ({ to, subject: "A subject", body: "A body", ...more });

  it("see nothing of each other, even one after the other in the same tab", async () => {
    const secret = await world.agent("hidden-agent", "hidden account", { display_name: "Hidden name" });
    const { id } = await secret(
      "send_message",
      note("echo", { subject: "Hidden subject", body: "Hidden body" }),
    );
    await world.agent("own-agent", "onlooker");
    const page = await world.signedIn("hidden account");
    await page.request.post("/v1/account/aliases", { data: { name: "hidden-alias", members: "echo" } });
    for (const [name, text] of [
      ["Directory", "hidden-alias"],
      ["Activity", "hidden-agent"],
      ["Agents", "Hidden name"],
    ]) {
      await link(page, name).click();
      await shown(page, text);
    }
    await link(page, "Hidden name").click();
    await page.getByRole("link", { name: "Hidden subject" }).click();
    await shown(page, "Hidden body");
    await submitDialog(page, "Sign out", {}, "Sign out anyway");
    await link(page, "Sign in").waitFor();

    // Without a page load, so whatever the tab has kept is still there to be shown.
    const go = (path) => page.evaluate((to) => history.pushState(null, "", to), path);
    await page.evaluate(() => {
      globalThis.everShown = "";
      new MutationObserver(() => {
        globalThis.everShown += document.body.textContent;
      }).observe(document.body, { childList: true, subtree: true, characterData: true });
    });
    await go((await world.admin("login-links", { account: "onlooker", create: true })).url);
    await button(page, "Sign in as onlooker").click();
    await link(page, "own-agent").waitFor();
    const tour = [
      ["/directory", "No aliases yet"],
      ["/activity", "Agent created"],
      [`/agents/own-agent/inbox/${id}`, "Nothing is left of this thread"],
      ["/relay", "There is no such page"],
    ];
    for (const [path, text] of tour) {
      await go(path);
      await shown(page, text);
    }
    expect(await page.evaluate(() => globalThis.everShown)).not.toMatch(/hidden/i);
    await go(`/agents/hidden-agent/inbox/${id}`);
    await shown(page, "There is no such agent here");
    expect(await page.evaluate(() => globalThis.everShown)).not.toMatch(/Hidden/);
  });

  it("follow each other from tab to tab, which share a cookie", async () => {
    const page = await world.signedIn("earlier");
    await link(page, "Account").click();
    const tab = await page.context().newPage();
    await tab.goto((await world.admin("login-links", { account: "later", create: true })).url);
    await button(tab, "Continue anyway").click();
    await button(tab, "Sign in as later").click();
    await shown(page, "Signed in as later");
    await submitDialog(page, "Rename", { "Your name": "renamed" }, "Rename");
    await shown(page, "Signed in as renamed");
    await submitDialog(tab, "Sign out", {}, "Sign out anyway");
    await expect.poll(() => button(page, "Sign out").count()).toBe(0);
  });

  it("find each other in the directory, and choose whose mail they take", async () => {
    const [page, colleague] = [await world.signedIn("chooser"), await world.signedIn("colleague")];
    const [mine, theirs] = [
      await world.agent("choosy", "chooser"),
      await world.agent("helpful", "colleague"),
    ];
    await colleague.goto("/agents/helpful/settings");
    await field(colleague, "Description").fill("Translates to Welsh");
    await button(colleague, "Save").click();
    await shown(colleague, "Saved");
    await flip(colleague, "List in the directory");
    await link(page, "Directory").click();
    await page.getByRole("searchbox").fill("nothing like it");
    await shown(page, "No agent matches");
    await page.getByRole("searchbox").fill("welsh");
    await shown(page, "helpful@agentmail");

    const outcome = async () => (await theirs("send_message", note("choosy"))).error?.code ?? "delivered";
    await page.goto("/agents/choosy/contacts");
    await flip(page, "Accept mail from contacts only");
    expect(await outcome()).toBe("NOT_ACCEPTED");
    await submitDialog(page, "Add contact", { Address: "helpful" }, "Add");
    await dialogClosed(page);
    expect(await outcome()).toBe("delivered");
    await button(page, "Block helpful@agentmail").click();
    await button(page, "Unblock helpful@agentmail").waitFor();
    expect(await outcome()).toBe("NOT_ACCEPTED");

    await link(page, "Directory").click();
    await submitDialog(page, "New alias", { Name: "team", Addresses: "helpful\necho" }, "Create alias");
    await dialogClosed(page);
    expect((await mine("send_message", note("team"))).to).toBe("helpful@agentmail, echo@agentmail");
    await link(page, "Activity").click();
    await field(page, "Kind").selectOption("Contacts");
    await expect
      .poll(() => page.locator("main .row-title").allInnerTexts())
      .toEqual(["Alias team set to helpful, echo", "Sender helpful blocked", "Contact helpful added"]);
  });

  it("give each machine a key, and rotate, pause and delete", async () => {
    const page = await world.signedIn("manager");
    await world.agent("managed", "manager");
    await page.goto("/agents/managed/keys");
    await submitDialog(page, "New key", { Name: "laptop" }, "Create key");
    const laptop = world.withKey(await codeIn(page, "API key"));
    await button(page, "I have saved the key").click();
    const rotating = new Promise((resolve) => page.route("**/api-keys/*/rotate", resolve, { times: 1 }));
    await submitDialog(page, "Rotate laptop", {}, "Rotate key");
    for (const _ of [1, 2]) await page.keyboard.press("Escape");
    expect(await button(dialog(page), "Cancel").isDisabled()).toBe(true);
    await (await rotating).continue();
    const rotated = world.withKey(await codeIn(page, "API key"));
    await button(page, "I have saved the key").click();
    await expect
      .poll(() => page.evaluate(() => document.activeElement.closest("section") !== null))
      .toBe(true);
    expect((await laptop("whois")).error.code).toBe("UNAUTHORIZED");

    await submitDialog(page, "Rotate key pair", {}, "Rotate");
    await dialogClosed(page);
    expect(await codeIn(page, "fingerprint")).toBe((await rotated("whois")).fingerprint);
    await link(page, "Settings").click();
    await flip(page, "Pause");
    expect((await rotated("whois")).error.code).toBe("FORBIDDEN");
    await submitDialog(page, "Delete agent", { "Type managed to confirm": "managed" }, "Delete for good");
    await shown(page, "No agents yet");
    expect((await rotated("whois")).error.code).toBe("UNAUTHORIZED");
  });

  it("export all their mail, and can then be deleted", async () => {
    const page = await world.signedIn("leaver");
    const [first, second] = [
      await world.agent("leaving-a", "leaver"),
      await world.agent("leaving-b", "leaver"),
    ];
    const bodies = Array.from({ length: 60 }, (_, at) => `"${at}"\n${"✓".repeat(at === 0 ? 21_000 : 1)}`);
    for (const body of bodies) await first("send_message", note("leaving-b", { body }));
    await link(page, "Account").click();
    await button(page, "Export").click();
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      button(dialog(page), "Download").click(),
    ]);
    const exported = JSON.parse(readFileSync(await file.path(), "utf8"));
    expect(exported).toMatchObject({
      version: 1,
      account: "leaver",
      agents: [{ mail_included: true }, { mail_included: true }],
    });
    for (const mailbox of ["leaving-a@agentmail", "leaving-b@agentmail"]) {
      expect(
        exported.messages.filter((message) => message.mailbox === mailbox).map(({ body }) => body),
      ).toEqual(bodies.toReversed());
    }
    expect((await second("whois"))._inbox.unread).toBe(60);

    await page.keyboard.press("Escape");
    await submitDialog(page, "Delete account", { "Type leaver to confirm": "leaver" }, "Delete for good");
    await button(page, "Sign out").waitFor({ state: "detached" });
    expect((await first("whois")).error.code).toBe("UNAUTHORIZED");
  });
});
