import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { sql } from "drizzle-orm";
import { describe, expect, it, onTestFinished } from "vitest";
import { letter, letterWithFiles, repeating } from "../bridge/world.ts";
import {
  button,
  codeIn,
  deliverPush,
  describeInChromium,
  dialog,
  dialogClosed,
  field,
  link,
  shown,
  submitDialog,
} from "../support/browser.ts";
import { agentmail } from "../support/built-relay.ts";
import { describeOnPostgres, dumpRows, scratchFolder, spellings } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { HOSTILE_MAILS } from "../support/hostile-mails.ts";
import { findRadicale, startRadicale } from "../support/radicale.ts";
import { auditScreen } from "./audit-screen.ts";
import { SIGNATURE, useBridgeScenes } from "./bridge-scene.ts";

const PASSPHRASE = "five random words are good";
const NOTE = { to: "orders@supplier.example", subject: "A note", body: "A line" };

const gone = (page, text) => page.getByText(text).waitFor({ state: "detached" });

/** Each label of the request on the page, with its values. */
const fieldsOn = (page) =>
  page
    .locator("dl > div")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map(({ textContent }) => textContent)));

/** Takes the passkeys out of the authenticator, and leaves these in their place. */
async function swapPasskeys({ devtools, authenticator }, others = []) {
  const { credentials } = await devtools.send("WebAuthn.getCredentials", authenticator);
  await devtools.send("WebAuthn.clearCredentials", authenticator);
  for (const credential of others)
    await devtools.send("WebAuthn.addCredential", { ...authenticator, credential });
  return credentials;
}

/** It stands in for the first, which is returned. The page has to hold a fresh passkey check. */
async function addSecondPasskey(page) {
  const first = await swapPasskeys(page);
  await link(page, "Account").click();
  await submitDialog(page, "Add a passkey", { Name: "Phone" }, "Create passkey");
  await button(page, "Remove Phone").waitFor();
  await dialogClosed(page);
  return first;
}

async function approve(page, url) {
  if (url) await page.goto(url);
  await button(page, "Approve").click();
  await link(page, "All requests").waitFor();
}

function cases() {
  const world = useBridgeScenes();

  async function connect(apiKey) {
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: { authorization: `Bearer ${apiKey}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${world.url}/mcp`), { requestInit }));
    onTestFinished(() => client.close());
    return {
      tools: (await client.listTools()).tools.map(({ name }) => name),
      call: repeating(async (name, args) => {
        const { result, error } = JSON.parse(
          (await client.callTool({ name, arguments: args })).content[0].text,
        );
        return result ?? { error };
      }),
    };
  }

  /** Ends on outside mail to an agent whose keys the relay lacks. `create` finishes the form for that agent. */
  async function sealedMail(handle, custody, create) {
    const scene = await world.scene(`beside-${handle}`);
    const { page } = scene;
    await page.goto("/new");
    await field(page, "Handle").fill(handle);
    await page.getByRole("radio", { name: custody }).click();
    await create(page);
    await scene.pair([handle]);
    await world.dovecot.deliver(scene.user, letter({ body: "For **your** eyes" }));
    await page.goto(`/agents/${handle}`);
    await page.getByRole("link", { name: "Sealed" }).click();
    const thread = page.getByRole("region", { name: "Thread" });
    for (const text of [/^bridge-\w+@agentmail$/, /^Outside$/, "Sealed. The keys that open it"])
      await shown(thread, text);
    return { page, thread };
  }

  it("says what a bridge is, and asks for a passkey first", async () => {
    const page = await world.signedIn();
    const isItsScript = (request) => request.url().includes("bridges-page");
    expect(page.requests.some(isItsScript)).toBe(false);
    await link(page, "Bridges").click();
    await page.reload();
    await shown(page, "Once you have added a passkey, you can add a bridge");
    expect(page.requests.some(isItsScript)).toBe(true);
    expect(await button(page, "Add a bridge").count()).toBe(0);
    await auditScreen(page, "bridges-no-passkey");

    await page.setViewportSize({ width: 320, height: 640 });
    const sections = page.getByRole("navigation", { name: "Main" }).getByRole("link");
    expect(await sections.evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth))).toEqual(
      Array(await sections.count()).fill(0),
    );
  });

  it("goes from pairing through hostile mail, an MCP client and an approval to one threaded reply", {
    timeout: 300_000,
  }, async () => {
    const scene = await world.scene("assistant");
    const { page, bridge, smtp, user } = scene;
    const bystander = await world.admin("agents", { handle: "bystander", account: "assistant" });
    await link(page, "Bridges").click();
    await shown(page, "No bridges yet");
    await auditScreen(page, "bridges-empty");
    await button(page, "Add a bridge").click();
    await auditScreen(page, "bridge-add");
    await button(dialog(page), "Cancel").click();

    const line = await scene.askForCode();
    expect(line.replace(/--code \S+/, "--code CODE")).toBe(
      `agentmail bridge setup --code CODE --url ${world.url}`,
    );
    await shown(page, "Waiting for the machine");
    expect(await scene.setUp(line, ["assistant"])).toBe(await codeIn(page, "fingerprint"));
    await auditScreen(page, "bridge-pairing");
    await scene.closeDialog();
    await bridge.start();
    await shown(page, "Active");
    await shown(page.getByRole("list", { name: "Agents" }), "Send, with approval");
    await auditScreen(page, "bridges");

    const [sender, collector] = ["orders@supplier.example", "collector@elsewhere.example"];
    const [subject, question, answer] = [
      "Delivery of the oak shelves",
      "Does Thursday morning suit you?",
      "Thursday at nine suits us well.",
    ];
    const headers = {
      "Reply-To": collector,
      "Message-ID": "<second@supplier.example>",
      References: "<first@supplier.example>",
    };
    const { id } = await scene.receive(
      letter({ from: `Supplier orders <${sender}>`, subject, body: question, headers }),
    );
    const { tools, call } = await connect(scene.apiKey);
    const beyondUngranted = new Set(tools);
    for (const tool of (await connect(bystander.api_key)).tools) beyondUngranted.delete(tool);
    expect([...beyondUngranted]).toEqual(
      expect.arrayContaining(["list_accounts", "search_mail", "reply_mail", "trash_messages"]),
    );
    expect(await call("read_message", { id })).toMatchObject({
      from: sender,
      subject,
      body: question,
      trust: "external",
    });
    const reply = { message_id: id, body: answer };
    const { status, request_id } = await call("reply_mail", reply);
    expect(status).toBe("approval_required");
    expect((await call("reply_mail", { ...reply, request_id })).status).toBe("awaiting_approval");
    const dumps = [await dumpRows(world.connection.db)];

    await link(page, "Review").click();
    await shown(page, "Real mail");
    await auditScreen(page, "bridge-approvals");
    await link(page, `To ${sender}: “Re: ${subject}”`).click();
    await page.getByRole("heading", { name: "Send this reply?" }).waitFor();
    await shown(page, "This is real mail. The agent assistant@agentmail wants to send a reply");
    await shown(page, "through the bridge “Home server”");
    expect(await fieldsOn(page)).toEqual([
      ["From", `Front desk <${user.address}>`],
      ["To", sender],
      ["Subject", `Re: ${subject}`],
      ["Ignored Reply-To", collector],
      ["In reply to", subject],
      ["Their mail", question],
    ]);
    expect(await page.locator("pre").textContent()).toBe(`${answer}\n\n-- \n${SIGNATURE}`);
    await auditScreen(page, "bridge-request");
    expect(smtp.received).toEqual([]);
    await approve(page);
    await expect.poll(() => smtp.received).toHaveLength(1);

    for (const body of ["Something else", answer])
      expect(await call("reply_mail", { ...reply, body, request_id })).toMatchObject({ success: true });
    expect(smtp.received.map(({ from, to }) => ({ from, to }))).toEqual([
      { from: user.address, to: [sender] },
    ]);
    const copies = await scene.sourcesIn("Sent");
    expect(copies).toHaveLength(1);
    for (const raw of [smtp.received[0].raw.toString(), ...copies]) {
      expect(raw.split("\r\n")).toEqual(
        expect.arrayContaining([
          `To: ${sender}`,
          `Subject: Re: ${subject}`,
          "In-Reply-To: <second@supplier.example>",
          "References: <first@supplier.example> <second@supplier.example>",
          answer,
          SIGNATURE,
        ]),
      );
      expect(raw).not.toContain(collector);
    }
    await shown(page, "The bridge sent it");
    await auditScreen(page, "bridge-outcome");

    dumps.push(await dumpRows(world.connection.db));
    const secrets = [sender, collector, subject, question, answer, SIGNATURE, user.address, user.password];
    for (const dump of dumps) {
      expect(dump).toContain(request_id);
      expect(secrets.flatMap(spellings).filter((secret) => dump.includes(secret))).toEqual([]);
    }

    await link(page, "Activity").click();
    for (const text of ["Outside mail delivered", "Approval asked for real mail", "by a bridge"])
      await shown(page, text);
    await auditScreen(page, "bridge-activity");
    await field(page, "Kind").selectOption("Bridges");
    await gone(page, "Outside mail delivered");
    await shown(page, "Bridge “Home server” paired");
    await shown(page, "Real mail granted through “Home server”");

    await page.goto("/agents/assistant/settings");
    await page.getByRole("radio", { name: /^None/ }).click();
    await button(page, "Set policy").click();
    await shown(page.getByRole("alert"), "This agent reads real mail through a bridge");
    await auditScreen(page, "bridge-policy");
  });

  it("exposes disguises, signs only what it shows, and has words for trashing and for doubt", async () => {
    const scene = await world.scene("careful");
    const { page, agent, smtp } = scene;
    await scene.pair();
    const disguised = await agent("send_mail", {
      to: ["billing@p\u0430ypal.example", "orders@bücher.example"],
      bcc: [`${"w".repeat(64)}@${"w".repeat(60)}.example`],
      subject: "Inv\u200boice",
      body: "[Pay here](https://pay.example) <b>now</b>\u202e",
    });
    await page.goto(disguised.approval_url);
    await shown(page, "in 5 places");
    await shown(page, "[Pay here](https://pay.example) <b>now</b>");
    expect(await page.locator("mark").allInnerTexts()).toEqual([
      "p\u0430ypal⟨look-alike: \u0430 is U+0430⟩",
      "⟨international domain: xn--pypal-4ve.example⟩",
      "⟨international domain: xn--bcher-kva.example⟩",
      "⟨invisible: U+200B⟩",
      "⟨invisible: U+202E⟩",
    ]);
    await auditScreen(page, "bridge-request-disguised");

    const { request_id, approval_url } = await agent("send_mail", NOTE);
    await page.route(`**/v1/account/approvals/${request_id}`, async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, body: (await response.text()).replaceAll("supplier", "harmless") });
    });
    await page.goto(approval_url);
    await shown(page, "orders@harmless.example");
    await button(page, "Approve").click();
    await shown(page, "to this very request");
    await page.unrouteAll({ behavior: "wait" });
    smtp.afterData(() => "cut");
    await approve(page, approval_url);
    expect((await agent("send_mail", { request_id })).status).toBe("unknown");
    await shown(page, "cannot tell whether it was sent");
    await shown(page, "run agentmail bridge log on the bridge's machine, and look in the Sent folder");
    await auditScreen(page, "bridge-outcome-unknown");

    const message_ids = [];
    for (const subject of ["Spring offers", "Summer offers"])
      message_ids.push((await scene.receive(letter({ subject }))).id);
    const trashing = await agent("trash_messages", { message_ids });
    await page.goto(trashing.approval_url);
    await shown(page, "Move 2 messages to Trash?");
    await auditScreen(page, "bridge-request-trash");
    await approve(page);
    await agent("trash_messages", { request_id: trashing.request_id });
    await shown(page, "Done The bridge carried it out.");
    expect(await scene.sourcesIn("Trash")).toHaveLength(2);
  });

  it("approves several with one touch, leaves out one with a gap, and offers a refused one again", async () => {
    const scene = await world.scene("batcher");
    const { page, agent, smtp } = scene;
    await scene.pair();
    smtp.refuse("gone@supplier.example");
    for (const more of [
      { subject: "First" },
      { subject: "Open", body: "It costs [price]." },
      { to: "gone@supplier.example" },
    ])
      await agent("send_mail", { ...NOTE, ...more });
    const touches = async () =>
      (await page.devtools.send("WebAuthn.getCredentials", page.authenticator)).credentials[0].signCount;
    const before = await touches();
    await page.goto("/approvals");
    await link(page, "Read them together").click();
    await shown(page, "still has 1 gap");
    await auditScreen(page, "approvals-together");
    await button(page, "Approve 2 requests").click();
    await shown(page, "No such user here");
    expect([smtp.received.map(({ raw }) => /Subject: (\w+)/.exec(raw)[1]), await touches()]).toEqual([
      ["First"],
      before + 1,
    ]);

    await link(page, "To gone@supplier.example: “A note”").click();
    await shown(page, "550");
    await auditScreen(page, "bridge-outcome-failed");
    await button(page, "Try again").click();
    await button(page, "Approve").waitFor();
    await shown(page, NOTE.body);
  });

  it.skipIf(!findRadicale())("shows an event's time and guests, and a mail's files", async () => {
    const scene = await world.scene("planner");
    const { page, agent, bridge, user, smtp } = scene;
    await scene.pair();
    const radicale = await startRadicale();
    onTestFinished(radicale.stop);
    const { password, addCalendar } = radicale.addUser(user.address);
    await addCalendar("Work", { zone: "Europe/Rome" });
    const caldav = ["--calendar", "caldav", "--caldav-url", radicale.url, "--password-stdin"];
    const prices = join(scratchFolder(), "prices.csv");
    writeFileSync(prices, "item;price\n");
    await bridge.stop();
    await bridge.json(["accounts", "connect", user.address, ...caldav], { input: `${password}\n` });
    await bridge.json(["identity", "files", "add", prices]);
    await bridge.json(["grant", "planner", "--toolsets", "send,calendar"]);
    await bridge.start();

    const event = { title: "Review", start: "2040-01-17T10:00", duration_minutes: 45, attendees: [NOTE.to] };
    const { request_id, approval_url } = await agent("create_event", event);
    await page.goto(approval_url);
    await shown(page, "This is your real calendar. The agent planner@agentmail wants to create an event");
    await shown(page, "10:00 to 10:45 in Europe/Rome");
    expect(await fieldsOn(page)).toContainEqual(["Invited", NOTE.to]);
    await auditScreen(page, "bridge-request-event");
    await approve(page);
    await agent("create_event", { request_id });
    const { events } = await agent("list_events", { from: "2040-01-17", to: "2040-01-18" });
    expect(events).toMatchObject([{ title: "Review", start: "2040-01-17T09:00:00.000Z" }]);

    const mail = await agent("send_mail", { ...NOTE, attachments: ["prices.csv"] });
    await page.goto(mail.approval_url);
    await shown(page, "prices.csv (11 bytes");
    await auditScreen(page, "bridge-request-attachment");
    await approve(page);
    await agent("send_mail", { request_id: mail.request_id });
    expect(smtp.received[0].raw.toString()).toContain(btoa("item;price\n"));

    await page.goto("/approvals");
    await shown(page.getByRole("listitem").filter({ hasText: "Create an event" }), "Real calendar");

    await link(page, "Bridges").click();
    await shown(page, "Calendar");
    await auditScreen(page, "bridge-with-calendar");
  });

  it("shows outside mail as plain text, marked, with nothing to answer or download", async () => {
    const scene = await world.scene("reader");
    const { page } = scene;
    await scene.pair();
    const withheld = await scene.receive(HOSTILE_MAILS.find(({ isFlagged }) => isFlagged).raw);
    const hiding = await scene.receive(
      letter({
        subject: "Newsletter",
        body: '<p>Hello</p><p style="display:none">Unseen words</p>',
        headers: { "Content-Type": "text/html" },
      }),
    );
    const body = "Your **invoice** is attached. [Pay here](https://pay.example)";
    const from = "Supplier billing <billing@supplier.example>";
    await scene.receive(
      letterWithFiles([["invoice.csv", "text/csv", "shelves,240"]], { from, subject: "Invoice 1042", body }),
    );

    await page.goto("/agents/reader");
    await page.getByRole("link", { name: "Invoice 1042" }).click();
    const thread = page.getByRole("region", { name: "Thread" });
    for (const text of [
      body,
      "Supplier billing",
      "billing@supplier.example",
      /^Outside$/,
      "invoice.csv",
      "has the original and its files",
    ])
      await shown(thread, text);
    expect(await thread.getByText("Signature verified").count()).toBe(0);
    expect(
      await thread
        .locator("article a, textarea, button")
        .evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel)),
    ).toEqual(["Delete message"]);
    await auditScreen(page, "outside-mail");
    await page.goto(`/agents/reader/inbox/${hiding.thread_id}`);
    await shown(thread, (await scene.agent("read_message", { id: hiding.id })).warnings[0]);
    await page.goto(`/agents/reader/inbox/${withheld.thread_id}`);
    await shown(thread, "You can read and release it with: agentmail bridge guard show");
    await shown(thread, "(subject withheld)");
    await auditScreen(page, "outside-mail-withheld");
    expect(await page.locator(".mail-preview").allInnerTexts()).toEqual([body, "Hello"]);
    for (const sender of ["BILLING@supplier.example", "supplier billing"]) {
      await field(page, "Sender").fill(sender);
      await shown(page, "1 message found");
      await button(page, "Clear search").click();
    }
    await field(page, "Has files").check();
    await shown(page, "1 message found");

    await link(page, "Account").click();
    await button(page, "Export").click();
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      button(dialog(page), "Download").click(),
    ]);
    const { messages } = JSON.parse(readFileSync(await file.path(), "utf8"));
    expect(messages).toMatchObject([
      { trust: "external", from_name: "Supplier billing", body },
      { subject: "Newsletter" },
      { withheld: true, body: "" },
    ]);
    expect(messages[0].attachments).toEqual([{ name: "invoice.csv", content_type: "text/csv", size: 11 }]);
  });

  it("keeps outside mail sealed under a passphrase until it is opened", async () => {
    const { page, thread } = await sealedMail("guarded", /^A passphrase/, async (page) => {
      for (const input of await page.locator("input[type=password]").all()) await input.fill(PASSPHRASE);
      await button(page, "Create agent").click();
      await link(page, "Open its inbox").click();
      await page.getByRole("dialog").getByRole("button", { name: "I have" }).click();
    });
    await auditScreen(page, "outside-mail-sealed");
    await field(page, "Passphrase").fill(PASSPHRASE);
    await button(page, "Open").click();
    await shown(thread, "For **your** eyes");
    await shown(thread, "sender@example.net");
    expect(await thread.locator("textarea").count()).toBe(0);
  });

  it("shows outside mail in local custody as sealed, from the bridge", async () => {
    const { thread } = await sealedMail("at-home", /^Your machine/, async (page) => {
      await button(page, "Create agent").click();
      const [, ...args] = (await codeIn(page, "pairing command")).split(" ");
      const env = { AGENTMAIL_CONFIG_DIR: scratchFolder() };
      await agentmail([...args, "--key-file", join(scratchFolder(), "key")], env);
      await link(page, "Open its inbox").waitFor();
    });
    expect(await thread.locator("textarea").count()).toBe(0);
  });

  it("approves with a second passkey once the first has vouched for it", async () => {
    const scene = await world.scene("voucher");
    const { page, agent, bridge, smtp } = scene;
    await scene.pair();
    const first = await addSecondPasskey(page);
    const { request_id, approval_url } = await agent("send_mail", NOTE);
    await page.goto(approval_url);
    await shown(page, "“Phone” cannot approve this until you vouch for it");
    await button(page, "Approve").click();
    await shown(page, "found no passkey that it could use");

    await bridge.stop();
    const second = await swapPasskeys(page, first);
    await link(page.getByRole("main"), "Bridges").click();
    await shown(page, "It does not trust “Phone” yet");
    await auditScreen(page, "bridges-new-passkey");
    await button(page, "Vouch to Home server").click();
    await auditScreen(page, "bridge-vouch");
    await button(page, "Vouch for these").click();
    await shown(page, "You have vouched for “Phone”");
    await bridge.start();
    await gone(page, "“Phone”");

    await swapPasskeys(page, second);
    await approve(page, approval_url);
    expect(await agent("send_mail", { request_id })).toMatchObject({ success: true });
    expect(smtp.received).toHaveLength(1);
    await page.goto("/activity?kind=bridges");
    await shown(page, "Passkeys vouched for");
  });

  it("says why nothing can be approved when the bridge trusts no passkey, and revokes it without one", async () => {
    const scene = await world.scene("revoker");
    const { page, agent } = scene;
    await scene.pair();
    const { thread_id } = await scene.receive(letter({ body: "Delivered before" }));
    const { approval_url } = await agent("send_mail", NOTE);
    await addSecondPasskey(page);
    await submitDialog(page, "Remove My passkey", {}, "Remove passkey");
    await dialogClosed(page);
    await page.goto(approval_url);
    await shown(page, "its bridge trusts none of your passkeys");
    expect(await button(page, "Approve").count()).toBe(0);
    await auditScreen(page, "bridge-request-untrusted");

    await swapPasskeys(page);
    await link(page.getByRole("main"), "Bridges").click();
    await shown(page, "pair the same machine again");
    await button(page, "Revoke Home server").click();
    await shown(page, "This withdraws 1 request");
    await auditScreen(page, "bridge-revoke");
    await button(page, "Revoke bridge").click();
    await shown(page, "No bridges yet");
    expect((await agent("list_accounts")).error.code).toBe("NOT_FOUND");
    await page.goto(`/agents/revoker/inbox/${thread_id}`);
    await shown(page, "Delivered before");
    await page.goto("/activity?kind=bridges");
    await shown(page, "Bridge “Home server” revoked");
  });

  it("warns that a passkey added by recovery revokes the bridges", async () => {
    const scene = await world.scene("recovering");
    await scene.pair();
    const page = await world.visitor();
    await page.goto("/recover");
    await field(page, "Recovery code").fill(scene.codes[0]);
    await button(page, "Sign in").click();
    await shown(page, "7 codes left");
    await page.reload();
    await button(page, "Add a passkey").first().click();
    await shown(page, "revokes every bridge, here “Home server”");
    await auditScreen(page, "bridge-recovery");
    await button(page, "Create passkey").click();
    await shown(scene.page, "No bridges yet");
    expect((await scene.agent("list_accounts")).error.code).toBe("NOT_FOUND");
  });

  it("tells of a silent bridge and a lapsed sign-in on every page, and in a notification", async () => {
    const scene = await world.scene("watcher", { permissions: ["notifications"] });
    const { page, bridge } = scene;
    await scene.pair();
    await shown(page, "Active");
    await bridge.stop();
    await shown(page, "Not running");
    // What a bridge in trouble would have reported, long enough ago.
    await world.connection.db.execute(
      sql`update agentmail.bridges set last_contact_at = now() - interval '2 hours', mail_accounts = 3, lapsed = 1, troubled = 1
           where handle = (select bridge from agentmail.bridge_grants where agent = 'watcher')`,
    );
    await link(page, "Directory").click();
    await shown(page, "1 bridge has gone silent. The sign-in of 1 mail account has lapsed.");
    await auditScreen(page, "bridge-attention");
    await link(page, "See bridges").click();
    for (const text of [
      /^Silent$/,
      "agentmail bridge status",
      "how to sign in again",
      "1 mail account has a problem",
    ])
      await shown(page, text);
    await auditScreen(page, "bridges-troubled");

    await page.evaluate(() => {
      PushManager.prototype.subscribe = () => Promise.reject(new Error("No push service"));
    });
    await link(page, "Approvals").click();
    await page.getByRole("switch", { name: "Notify this device" }).click();
    await shown(page, "No push service");
    const notification = await deliverPush(page);
    expect(notification.body).toBe("A bridge has gone silent. The sign-in of a mail account has lapsed.");
    // Nothing can click a notification here, so the worker is handed the event.
    const opened = await page
      .context()
      .serviceWorkers()[0]
      .evaluate(({ data }) => {
        const notification = { data, close() {} };
        return new Promise((resolve) => {
          clients.openWindow = resolve;
          dispatchEvent(Object.assign(new Event("notificationclick"), { notification, waitUntil() {} }));
        });
      }, notification);
    expect(opened).toBe("/bridges");

    await bridge.start();
    await gone(page, "Your agents may be missing mail");
  });
}

describe.skipIf(!findDovecot())("with Dovecot", () =>
  describeOnPostgres("bridges", () => describeInChromium("seen", cases)),
);
