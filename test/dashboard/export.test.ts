import { readFileSync } from "node:fs";
import { createKeyring, publishEpoch } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { pairRequest } from "@agentmail/protocol";
import { expect, it } from "vitest";
import * as z from "zod";
import {
  button,
  codeIn,
  describeInChromium,
  dialog,
  dialogClosed,
  errorBeside,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { auditScreen } from "./audit-screen.ts";

const PASSPHRASE = "five words that guard it";
const NEW_PASSPHRASE = { "New passphrase": PASSPHRASE, "Repeat it": PASSPHRASE };
const mail = (to, body) => ({ to, subject: "A subject", body });

async function download(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(dialog(page), "Download").click()]);
  return JSON.parse(readFileSync(await file.path(), "utf8"));
}

async function pairLocalAgent(page, handle) {
  const { code } = await (await page.request.post("/v1/account/pairings", { data: { handle } })).json();
  const { relay_id: relay } = await (await page.request.get("/v1/sign-in")).json();
  const epoch = publishEpoch({ handle, relay }, createKeyring(nodePrimitives));
  expect((await page.request.post("/v1/pair", { data: z.encode(pairRequest, { code, epoch }) })).ok()).toBe(
    true,
  );
}

describeInChromium("an export", () => {
  const world = useDashboard({ env: { DEFAULT_QUOTA_BYTES: "100000" } });

  it("uses a typed passphrase, says what it lacks, and leaves an entry in Activity", async () => {
    const page = await world.signedIn();
    const [plain, yan] = [await world.agent("plain"), await world.agent("yan", "yan")];
    await pairLocalAgent(page, "laptop");
    await link(page, "New agent").click();
    await field(page, "Handle").fill("guarded");
    await page.getByRole("radio", { name: "A passphrase" }).check();
    for (const [label, text] of Object.entries(NEW_PASSPHRASE)) await field(page, label).fill(text);
    await button(page, "Create agent").click();
    const guarded = world.withKey(await codeIn(page, "API key"));

    // Mail under keys that replaced the pinned ones is unreadable.
    await plain("send_message", mail("guarded", "Lost with the old keys"));
    page.on("dialog", (question) => question.accept());
    await page.goto("/agents/guarded/keys");
    await submitDialog(
      page,
      "Start over",
      { ...NEW_PASSPHRASE, "Type guarded to confirm": "guarded" },
      "Delete its mail and start over",
    );
    await dialogClosed(page);
    await guarded("unlock_keychain", { passphrase: PASSPHRASE });
    await guarded("send_message", mail("plain", "Under the new keys"));
    for (let count = 0; count < 6; count++)
      await yan("delete_message", { id: (await plain("send_message", mail("yan", "x ".repeat(10_000)))).id });
    await yan("send_message", mail("guarded", "From a stranger"));
    const trimmed = (await plain("get_sent")).messages.filter((message) => message.trimmed).length;
    expect(trimmed).toBeGreaterThan(0);
    const whole = 7 - trimmed;

    await page.goto("/settings");
    await button(page, "Export").click();
    const part = await download(page);
    expect(part).toMatchObject({
      version: 1,
      complete: false,
      counts: { exported: whole, trimmed, unreadable: 1, unreadable_files: 0 },
      left_out: [
        { address: "guarded@agentmail", reason: "passphrase_not_given" },
        { address: "laptop@agentmail", reason: "local_custody" },
      ],
      agents: [{ mail_included: false }, { mail_included: false }, { mail_included: true }],
    });
    await shown(page, `Saved only in part: ${whole} messages exported`);
    await shown(page, "no passphrase was given: guarded@agentmail");
    await shown(page, "on another machine: laptop@agentmail");
    await shown(page, "changed key: 1 message,");
    await shown(page, `to make room: ${trimmed} sent message`);
    await auditScreen(page, "export-in-part");

    const passphrase = field(page, "Passphrase of guarded@agentmail");
    await passphrase.fill("not the passphrase");
    await button(page, "Download").click();
    expect(await errorBeside(passphrase)).toContain("not this agent's passphrase");
    expect(await page.getByText("Saved").count()).toBe(0);
    await passphrase.fill(PASSPHRASE);
    const { messages, left_out } = await download(page);
    expect(left_out).toMatchObject([{ address: "laptop@agentmail" }]);
    expect(messages.slice(0, 2).map(({ body }) => body)).toEqual(["From a stranger", "Under the new keys"]);
    await shown(page, `${whole + 2} messages exported`);

    await page.goto("/activity?by=people");
    await shown(page, "Mail exported");
    expect(await page.getByText("Mail exported, with some left out").count()).toBe(2);
    expect(await page.getByText("pinned").count()).toBe(0);
    await page.goto("/activity?agent=guarded&by=relay");
    await shown(page, "Key of yan pinned automatically");
  });
});
