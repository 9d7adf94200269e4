import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import {
  addPasskey,
  button,
  describeInChromium,
  dialogClosed,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { scratchFolder } from "../support/databases.ts";
import { auditScreen } from "./audit-screen.ts";

const MIB = 1024 * 1024;
const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

async function downloaded(page, press) {
  const [download] = await Promise.all([page.waitForEvent("download"), press()]);
  return readFileSync(await download.path());
}

async function attach(page, bytes) {
  const path = join(scratchFolder(), "dump.bin");
  writeFileSync(path, bytes);
  await page.locator("input[type=file]").setInputFiles(path);
  await button(page, "Remove dump.bin").waitFor();
}

async function upload(agent, bytes) {
  const { file_id, upload_url } = await agent("upload_file", { name: "dump.bin" });
  await fetch(upload_url, { method: "PUT", body: bytes });
  return [{ file_id }];
}

async function receivedHash(agent) {
  const [{ id }] = (await agent("check_inbox")).messages;
  const { download_url } = await agent("read_attachment", { id, name: "dump.bin", as: "link" });
  return hashOf(Buffer.from(await (await fetch(download_url)).arrayBuffer()));
}

const fileButton = (page) => page.getByRole("list", { name: "Attachments" }).getByRole("button").first();

describeInChromium("large files", () => {
  const world = useDashboard({ env: { DEFAULT_QUOTA_BYTES: String(100 * MIB) } });

  it("go both ways in the person's inbox, with progress and one stored upload, and into the export", async () => {
    const agent = await world.agent("worker", "lead");
    const [theirs, mine] = [randomBytes(2 * MIB), randomBytes(25 * MIB)];
    const attachments = await upload(agent, theirs);
    const { id } = await agent("send_message", {
      to: "human",
      subject: "The dump",
      body: "Look",
      attachments,
    });
    const page = await world.signedIn("lead");
    await page.goto(`/inbox/received/${id}`);
    await page.route("**/mail/file?*", (route) => route.fulfill({ body: theirs.subarray(0, MIB) }), {
      times: 1,
    });
    await fileButton(page).click();
    await shown(page, "The download broke off");
    expect(hashOf(await downloaded(page, () => fileButton(page).click()))).toBe(hashOf(theirs));

    await attach(page, mine);
    await field(page, "Your reply").fill("Use this one");
    await page.route("**/tools/send_message", (route) => route.abort(), { times: 1 });
    await page.route("**/mail/file?*", (route) => route.fulfill({ status: 413 }), { times: 1 });
    await button(page, "Send reply").click();
    await shown(page, "A proxy in front of the relay");
    await button(page, "Send reply").click();
    await page.getByRole("progressbar", { name: "Uploading dump.bin" }).waitFor();
    await shown(page, "The relay does not answer");
    await button(page, "Send reply").click();
    await page.getByRole("article").getByText("Use this one").waitFor();
    expect(page.requests.filter((request) => request.method() === "PUT")).toHaveLength(2);
    expect(await receivedHash(agent)).toBe(hashOf(mine));

    await agent("delete_message", { id: (await agent("check_inbox")).messages[0].id });
    await page.goto("/settings");
    const exported = JSON.parse(await downloaded(page, () => submitDialog(page, "Export", {}, "Download")));
    expect(exported.complete).toBe(true);
    expect(
      exported.messages.map(({ attachments }) => hashOf(Buffer.from(attachments[0].base64, "base64"))),
    ).toEqual([theirs, theirs, mine].map(hashOf));
  });

  it("are sealed and opened in the browser for a passphrase agent", async () => {
    const passphrase = "a passphrase for files";
    const page = await world.signedIn("sealers");
    await link(page, "New agent").first().click();
    await field(page, "Handle").fill("sealer");
    await page.getByRole("radio", { name: "A passphrase" }).check();
    for (const label of ["New passphrase", "Repeat it"]) await field(page, label).fill(passphrase);
    await button(page, "Create agent").click();
    await page.getByRole("figure", { name: "API key", exact: true }).waitFor();
    const peer = await world.agent("peer", "peers");
    const [theirs, mine] = [randomBytes(2 * MIB), randomBytes(3 * MIB)];
    const attachments = await upload(peer, theirs);
    const { id } = await peer("send_message", { to: "sealer", subject: "Dump", body: "Look", attachments });
    const tab = await page.context().newPage();
    await tab.goto(`/agents/sealer/inbox/${id}`);
    await field(tab, "Passphrase").fill(passphrase);
    await button(tab, "Open").click();
    expect(hashOf(await downloaded(tab, () => fileButton(tab).click()))).toBe(hashOf(theirs));
    await attach(tab, mine);
    await field(tab, "Your reply").fill("Sealed here");
    await button(tab, "Send reply").click();
    await tab.getByRole("article").getByText("Sealed here").waitFor();
    expect(await receivedHash(peer)).toBe(hashOf(mine));
    expect(page.requests.filter((request) => request.url().includes("/mail/file"))).toEqual([]);
  });

  it("are shown for approval with their hashes, and uploaded after a passkey check", async () => {
    const agent = await world.agent("held", "careful", { send_policy: "always" });
    const peer = await world.agent("outsider", "peers");
    const page = await world.signedIn("careful", { viewport: { width: 375, height: 800 } });
    await addPasskey(page);
    const bytes = randomBytes(2 * MIB);
    const attachments = [{ name: "note.txt", text: "small" }, ...(await upload(agent, bytes))];
    const { request_id } = await agent("send_message", {
      to: "outsider",
      subject: "Dump",
      body: "Look",
      attachments,
    });
    await page.goto(`/approvals/${request_id}`);
    for (const content of [bytes, "small"]) await shown(page, `SHA-256 ${hashOf(content)}`);
    await auditScreen(page, "approval of a large file");
    await page.route("**/files/*", (route) => route.fulfill({ body: Buffer.alloc(2 * MIB) }), { times: 1 });
    await button(page, "Download dump.bin").click();
    await shown(page, "does not have this hash");
    expect(hashOf(await downloaded(page, () => button(page, "Download dump.bin").click()))).toBe(
      hashOf(bytes),
    );
    await page.getByRole("button", { name: /^Approve/ }).click();
    await expect.poll(async () => (await agent("send_message", { request_id })).status).toBe("stored");
    expect(await receivedHash(peer)).toBe(hashOf(bytes));

    const mine = randomBytes(8 * MIB);
    await page.goto("/agents/held");
    await button(page, "Compose").click();
    for (const [label, text] of Object.entries({ To: "outsider", Subject: "Mine", Message: "Here" }))
      await field(page, label).fill(text);
    await attach(page, mine);
    await button(page, "Send").click();
    await dialogClosed(page);
    expect(await receivedHash(peer)).toBe(hashOf(mine));
  });
});
