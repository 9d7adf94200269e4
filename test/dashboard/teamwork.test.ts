import { readFileSync } from "node:fs";
import { Webhook } from "standardwebhooks";
import { expect, it } from "vitest";
import {
  button,
  codeIn,
  describeInChromium,
  errorBeside,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { startReceiver } from "../support/receiver.ts";
import { auditScreen } from "./audit-screen.ts";

async function downloaded(page, act) {
  const [file] = await Promise.all([page.waitForEvent("download"), act()]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

describeInChromium("agents at work", () => {
  const world = useDashboard({ env: { OUTBOUND_HOSTS: "127.0.0.1", LOOP_LIMIT: "2" } });

  it("sets up a webhook, and follows its deliveries", async () => {
    const agent = await world.agent("hooked");
    const receiver = await startReceiver((response) => response.writeHead(500).end());
    const page = await world.signedIn();
    await page.goto("/agents/hooked/webhook");
    await field(page, "Address").fill("not an address");
    await button(page, "Save").click();
    expect(await errorBeside(field(page, "Address"))).toContain("not an https address");
    await field(page, "Address").fill(receiver.url);
    await button(page, "Save").click();
    const secret = await codeIn(page, "signing secret");
    await button(page, "I have saved it").click();

    await button(page, "Send a test").click();
    await shown(page, "HTTP 500");
    receiver.respond = (response) => response.end();
    await agent("send_message", { to: "echo", subject: "s", body: "b" });
    await shown(page, "Mail from echo@agentmail");
    await shown(page, "Delivered");
    await auditScreen(page, "webhook");
    await button(page, "Retry now").click();
    await shown(page, "2 attempts");
    const types = () =>
      receiver.calls.map(({ body, headers }) => new Webhook(secret).verify(body, headers).type);
    await expect.poll(types).toEqual(["webhook.test", "message.received", "webhook.test"]);
  });

  it("shows a stopped loop, and releases it", async () => {
    const agent = await world.agent("chatty");
    const send = () => agent("send_message", { to: "echo", subject: "Thanks", body: "Thanks" });
    const page = await world.signedIn();
    for (const _ of [1, 2, 3]) await send();
    await shown(page, "Loop stopped");
    await page.goto("/agents/chatty");
    await shown(page, "The loop brake stopped its mail to echo@agentmail");
    await auditScreen(page, "loop");
    await button(page, "Let it go on").click();
    await page.getByText("Loop stopped").waitFor({ state: "detached" });
    expect((await send()).status).toBe("stored");
  });

  it.each(["server", "passphrase"])("downloads and exports attachments in %s custody", async (custody) => {
    const page = await world.signedIn(custody);
    const handle = `in-${custody}`;
    await link(page, "New agent").click();
    await field(page, "Handle").fill(handle);
    if (custody === "passphrase") {
      await page.getByRole("radio", { name: "A passphrase" }).check();
      for (const label of ["New passphrase", "Repeat it"])
        await field(page, label).fill("five random words are good");
    }
    await button(page, "Create agent").click();
    await button(page, "Copy API key").click();
    const bytes = Buffer.from("<script>alert(1)</script>\xff", "latin1");
    const file = { name: "page.html", content_type: "text/html", base64: bytes.toString("base64") };
    const attachments = [file, { name: "W".repeat(120), text: "" }];
    const sender = await world.agent(`to-${custody}`);
    await sender("send_message", {
      to: handle,
      subject: "Files",
      body: "Two",
      attachments,
      expects_reply: true,
    });

    await link(page, "Open its inbox").click();
    await page.getByRole("link", { name: "Files" }).click();
    await shown(page, "Asks for a reply");
    expect(await downloaded(page, () => page.getByRole("button", { name: "page.html" }).click())).toEqual({
      name: "page.html",
      bytes,
    });
    if (custody === "server") await auditScreen(page, "attachments");
    await link(page, "Account").click();
    const exported = await downloaded(page, () => submitDialog(page, "Export", {}, "Download"));
    expect(JSON.parse(exported.bytes).messages[0].attachments[0]).toMatchObject(file);
  });
});
