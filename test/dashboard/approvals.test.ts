import { join } from "node:path";
import { expect, it } from "vitest";
import {
  addPasskey,
  button,
  codeIn,
  deliverPush,
  describeInChromium,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { agentmail } from "../support/built-relay.ts";
import { scratchFolder } from "../support/databases.ts";
import { startReceiver } from "../support/receiver.ts";
import { auditScreen } from "./audit-screen.ts";

describeInChromium("approvals", () => {
  const world = useDashboard({ env: { OUTBOUND_HOSTS: "127.0.0.1" } });
  const checksOf = (page) =>
    page.requests.filter((request) => request.url().endsWith("/passkey-check")).length;

  async function supervised(name, options) {
    const agent = await world.agent(name, name, { send_policy: "always" });
    const page = await world.signedIn(name, options);
    return { agent, page, codes: await addPasskey(page) };
  }

  it("goes from a policy through request, preview and approval to delivery, and rejects with a note", async () => {
    const [alice, bob] = [await world.agent("alice", "ana"), await world.agent("bob", "ben")];
    const page = await world.signedIn("ana");
    await page.goto("/agents/alice/settings");
    await shown(page, "Once you have added a passkey");
    await addPasskey(page);
    await page.reload();
    await page.getByRole("radio", { name: /^All/ }).click();
    await button(page, "Set policy").click();
    await shown(page, "Needs approval");
    expect(checksOf(page)).toBe(1);
    await auditScreen(page, "approval policy");

    const body = `[the report](https://p\u0430ypal.example) <b>now</b>\u200b\n${"A long line. ".repeat(60)}\nThe last line`;
    const attachments = [
      { name: "notes.txt", text: "Inside the file\u202e" },
      { name: "data.bin", base64: "AP8C" },
    ];
    const mail = { to: "bob", cc: "echo", subject: "Q3 figures", body, attachments };
    const { request_id } = await alice("send_message", mail);
    await shown(page, "1 request waits for your approval");
    await link(page, "Review").click();
    await auditScreen(page, "approvals");
    await link(page, "alice@agentmail to bob@agentmail, echo@agentmail: “Q3 figures”").click();
    await shown(page, "The last line");
    expect(await page.locator("mark").allInnerTexts()).toEqual([
      "p\u0430ypal⟨look-alike: \u0430 is U+0430⟩",
      "⟨invisible: U+200B⟩",
      "⟨invisible: U+202E⟩",
    ]);
    for (const text of [
      "bob@agentmail",
      "echo@agentmail",
      "Q3 figures",
      "<b>now</b>",
      "Inside the file",
      "data.bin",
      "in 3 places",
    ])
      await shown(page, text);
    await auditScreen(page, "approval request");

    const verifying = (isUserVerified) =>
      page.devtools.send("WebAuthn.setUserVerified", { ...page.authenticator, isUserVerified });
    await verifying(false);
    await button(page, "Approve").click();
    await page.getByRole("alert").waitFor();
    expect((await alice("send_message", { request_id })).status).toBe("awaiting_approval");
    await verifying(true);
    const waiting = alice("wait_for_mail", { from: "bob" });
    await button(page, "Approve").click();
    expect((await waiting).approvals).toMatchObject([{ request_id, status: "approved" }]);
    const { id } = await alice("send_message", { ...mail, request_id });
    expect((await bob("read_message", { id })).body).toBe(body);
    await shown(page, "It was sent");

    const second = await alice("reply", { id, body: "And another thing" });
    await page.goto(second.approval_url);
    await submitDialog(page, "Ask for changes", { Note: "Leave echo out" }, "Send note");
    await shown(page, "Nothing was sent");
    await auditScreen(page, "approval outcome");
    expect(await alice("reply", { request_id: second.request_id })).toMatchObject({
      status: "rejected",
      note: "Leave echo out",
    });
    expect(checksOf(page)).toBe(1);
  });

  it("shows a file that its recipient reads as text, unless spelling it out would stall the page", async () => {
    const { agent, page } = await supervised("files");
    const attachments = [
      { name: "ended.txt", text: "Before the NUL\0" },
      { name: "riddled.txt", text: "a\u200b".repeat(20_000) },
    ];
    const { approval_url } = await agent("send_message", {
      to: "echo",
      subject: "s",
      body: "b",
      attachments,
    });
    await page.goto(approval_url);
    await shown(page, "riddled.txt");
    const files = page.getByRole("list", { name: "Attachments" });
    expect(await files.locator("pre").allInnerTexts()).toEqual(["Before the NUL⟨invisible: U+0000⟩"]);
    await shown(files, "too many invisible or look-alike characters");
  });

  it("signs what it shows, so a preview that was altered on its way approves nothing", async () => {
    const { agent, page } = await supervised("altered");
    const { request_id, approval_url } = await agent("send_message", {
      to: "echo",
      subject: "s",
      body: "Harmful",
    });
    await page.route(`**/v1/account/approvals/${request_id}`, async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, body: (await response.text()).replace("Harmful", "Harmless") });
    });
    await page.goto(approval_url);
    await shown(page, "Harmless");
    await button(page, "Approve").click();
    await shown(page, "to this very request");
    expect((await agent("send_message", { request_id })).status).toBe("awaiting_approval");
  });

  it("replaces a lost passkey by a recovery code, and cancels the operator's request with the new one", async () => {
    const { codes } = await supervised("lost");
    const page = await world.visitor();
    await page.goto("/recover");
    await field(page, "Recovery code").fill(codes[0]);
    await button(page, "Sign in").click();
    await shown(page, "7 codes left");
    await page.reload();
    await submitDialog(page, "Add a passkey", { Name: "The new one" }, "Create passkey");
    await shown(page, "The new one");
    await world.admin("recoveries", { account: "lost" });
    await page.reload();
    await button(page, "Cancel it").click();
    await button(page, "Cancel it").waitFor({ state: "detached" });
    expect(checksOf(page)).toBe(1);
  });

  it("asks for the passkey on behalf of the worker that makes passphrase keys", async () => {
    const { page } = await supervised("worker");
    await page.goto("/new");
    await page.getByRole("radio", { name: /^A passphrase/ }).click();
    for (const input of await page.locator("input[type=password]").all())
      await input.fill("a long passphrase");
    for (const box of await page.getByRole("checkbox").all()) await box.check();
    await button(page, "Create agent").click();
    await shown(page, "is ready");
    expect(checksOf(page)).toBe(1);
  });

  it("pairs a machine, and shows the fingerprint that it does", async () => {
    const page = await world.signedIn("pairing");
    await page.goto("/new");
    await field(page, "Handle").fill("on-my-laptop");
    await page.getByRole("radio", { name: /^Your machine/ }).click();
    await button(page, "Create agent").click();
    const [, ...args] = (await codeIn(page, "pairing command")).split(" ");
    const env = { AGENTMAIL_CONFIG_DIR: scratchFolder() };
    const { stdout } = await agentmail([...args, "--key-file", join(scratchFolder(), "key")], env);
    expect(stdout).toContain(await codeIn(page, "fingerprint"));
    await auditScreen(page, "pairing");
    await agentmail(["send", "echo", "Only for my laptop", "-s", "Private"], env);
    await link(page, "Open its inbox").click();
    await shown(page, "Only its own machine can open this mail");
    await shown(page, "Sealed");
    await link(page, "Keys").click();
    await submitDialog(
      page,
      "Pair again",
      { "Type on-my-laptop to confirm": "on-my-laptop" },
      "Make a pairing code",
    );
    const [, ...again] = (await codeIn(page, "pairing command")).split(" ");
    const another = { AGENTMAIL_CONFIG_DIR: scratchFolder() };
    expect((await agentmail([...again, "--key-file", join(scratchFolder(), "key")], another)).status).toBe(0);
  });

  // No push service can run here, so the browser's subscription is a stand-in, and DevTools delivers the push.
  it("is installable, subscribes to pushes, and shows one without content", async () => {
    const service = await startReceiver();
    const { agent, page } = await supervised("pushed", { permissions: ["notifications"] });
    await page.addInitScript((endpoint) => {
      let subscription = null;
      PushManager.prototype.getSubscription = async () => subscription;
      PushManager.prototype.subscribe = async () =>
        (subscription = { endpoint, toJSON: () => ({}), unsubscribe: async () => (subscription = null) });
    }, service.url);
    await page.goto("/approvals");
    const { installabilityErrors } = await page.devtools.send("Page.getInstallabilityErrors");
    expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
    expect((await page.devtools.send("Page.getAppManifest")).errors).toEqual([]);

    const toggle = page.getByRole("switch", { name: "Notify this device" });
    const isSettled = (on) => page.locator(`[role=switch][aria-checked=${on}][aria-busy=false]`).waitFor();
    await toggle.click();
    await isSettled(true);
    await agent("send_message", { to: "echo", subject: "Secret", body: "Secret" });
    expect(service.calls).toMatchObject([{ body: "" }]);
    expect((await deliverPush(page)).body).toBe("A request waits for your approval.");

    await toggle.click();
    await isSettled(false);
    await agent("send_message", { to: "echo", subject: "Another", body: "Another" });
    expect(service.calls).toHaveLength(1);
  });
});
