// What a bridge asks and tells in its own name, with a scripted bridge.
import { approvalChallenge, bridgeActionBytes, bridgeExecutor } from "@agentmail/approvals";
import { toBase64Url } from "@agentmail/crypto";
import { connectToPostgres } from "@agentmail/db/postgres";
import { sql } from "drizzle-orm";
import { expect, it, onTestFinished } from "vitest";
import {
  addPasskey,
  button,
  codeIn,
  deliverPush,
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
import { describeOnPostgres } from "../support/databases.ts";
import { DRAFT, scriptedBridge } from "../support/scripted-bridge.ts";
import { auditScreen } from "./audit-screen.ts";

const challengeOf = ({ response }) => JSON.parse(Buffer.from(response.clientDataJSON, "base64url")).challenge;

function cases() {
  const world = useDashboard({ driver: "postgres" });

  async function scene(name, options) {
    const page = await world.signedIn(name, options);
    await addPasskey(page);
    await link(page, "Bridges").click();
    await submitDialog(page, "Add a bridge", { Name: "Laptop" }, "Make a pairing code");
    const [, code] = /--code (\S+)/.exec(await codeIn(page, "pairing command"));
    const bridge = await scriptedBridge((path, init) => fetch(world.url + path, init), code);
    await button(dialog(page), "I have the command").click();
    await dialogClosed(page);
    return { page, bridge };
  }

  it("signs the edited text as it is shown, through gaps, refetches and a cancelled prompt", async () => {
    const { page, bridge } = await scene("editor");
    const draft = {
      ...DRAFT,
      text: "Dear guest,\n\nWe open at [[opening time]], and a room costs [[price]].",
    };
    const { id, url, expiresAt } = await bridge.hold("rule_reply", draft);
    await page.goto(url);
    await shown(page, "A reply rule wants to send a reply from your real mail account");
    await shown(page, "still has 2 gaps");
    const [preview, editor] = [page.locator("pre.held-text"), field(page, "Your text")];
    expect(await preview.locator("mark").allInnerTexts()).toEqual(["[[opening time]]", "[[price]]"]);

    await button(page, "Edit").press("Enter");
    await page.keyboard.type("Typed");
    expect(await preview.textContent()).toContain("Typed");
    await button(page, "Discard the edit").click();
    expect([await preview.textContent(), await button(page, "Approve").count()]).toEqual([draft.text, 1]);
    await button(page, "Edit").click();
    await editor.fill(" ");
    expect(await errorBeside(editor)).toContain("The text is empty");
    await editor.fill("We open at nine\u200b. Pay at p\u0430ypal.example: [[price]]");
    for (const text of ["look-alike characters in 2 places", "⟨invisible:", "still has 1 gap"])
      await shown(page, text);
    await auditScreen(page, "draft-edit");

    const text = "  We open at nine. <b>€80</b> a night.\n";
    await editor.fill(text);
    expect(await page.getByText("still has").count()).toBe(0);
    const refetched = page.waitForResponse((response) => response.url().endsWith("/approvals"));
    await bridge.hold();
    await refetched;
    await link(page, "Approvals").click();
    await page.goBack();
    const approve = button(page, "Approve the edited text");
    await page.evaluate(() => {
      navigator.credentials.get = () =>
        new Promise((_, reject) => {
          globalThis.cancelPrompt = () => reject(new DOMException("Cancelled", "NotAllowedError"));
          delete navigator.credentials.get;
        });
    });
    await approve.click();
    await expect.poll(() => page.evaluate(() => "cancelPrompt" in globalThis)).toBe(true);
    expect([await editor.isEditable(), await button(page, "Discard the edit").isEnabled()]).toEqual([
      false,
      false,
    ]);
    await page.evaluate(() => globalThis.cancelPrompt());
    await page.getByRole("alert").waitFor();
    expect([await editor.inputValue(), await preview.textContent()]).toEqual([text, text]);

    await approve.click();
    await shown(page, "The bridge will take it up");
    const claimed = await bridge.claim(id);
    const action = bridgeActionBytes("rule_reply", { ...draft, text });
    const consent = {
      executor: bridgeExecutor(bridge.handle),
      agent: bridge.handle,
      requestId: id,
      expiresAt,
      action,
    };
    expect([claimed.text, challengeOf(claimed.assertion)]).toEqual([
      text,
      toBase64Url(approvalChallenge(consent)),
    ]);
    await bridge.report(id, "executed");
    await shown(page, "The bridge sent it");
  });

  it("renews an expired draft with one tap, leads to the new request with the edit, and takes a note", async () => {
    const { page, bridge } = await scene("renewer");
    const { id, url } = await bridge.hold();
    await page.goto(url);
    await button(page, "Edit").click();
    await field(page, "Your text").fill("We open at ten.");
    const connection = connectToPostgres(world.env.DATABASE_URL);
    onTestFinished(() => connection.close());
    await connection.db.execute(sql`update agentmail.approvals set due_at = created_at where id = ${id}`);
    await button(page, "Renew").waitFor();
    await auditScreen(page, "draft-expired");
    await button(page, "Renew").click();
    await shown(page, "Waiting for the bridge");
    expect((await bridge.follow(id)).isRenewed).toBe(true);
    const next = await bridge.hold("rule_reply", DRAFT, bridge.handle, id);
    await page.waitForURL(next.url);
    expect(await field(page, "Your text").inputValue()).toBe("We open at ten.");

    await submitDialog(page, "Ask for changes", { Note: "Mention breakfast" }, "Send note");
    await shown(page, "It will wait under All requests");
    expect((await bridge.follow(next.id)).note).toBe("Mention breakfast");
    await page.goto(url);
    await link(page, "Open the new request").waitFor();
  });

  it("shows the bridge's other requests with no edit or note, and each notice with its next step", async () => {
    const { page, bridge } = await scene("told", { permissions: ["notifications"] });
    for (const [tool, name, outcome] of [
      ["start_rule", "Start a reply rule", "The rule has been started."],
      ["enable_telegram", "Allow approving in Telegram", "Approving in Telegram is on."],
    ]) {
      const { id } = await bridge.hold(tool, {
        title: `${name}?`,
        fields: DRAFT.fields,
        text: "Write [[this]]",
      });
      await page.goto("/approvals");
      await link(page, name).click();
      await shown(page, "The bridge “Laptop” wants to");
      expect(await page.getByRole("main").getByRole("button").allInnerTexts()).toEqual(["Approve", "Reject"]);
      expect(await page.getByText("still has").count()).toBe(0);
      await button(page, "Approve").click();
      await shown(page, "The bridge will take it up");
      await bridge.claim(id);
      await bridge.report(id, "executed");
      await page.reload();
      await shown(page, outcome);
    }

    for (const news of ["replied", "not_drafted", "not_sent", "ended"]) await bridge.tell(news);
    await bridge.tell("suspended", "a-rule-with-the-longest-name-that-can-be");
    const newest =
      "The rule “a-rule-with-the-longest-name-that-can-be” was suspended. There are 4 more notices.";
    await shown(page, newest);
    await link(page, "See notices").click();
    const card = page.getByRole("region", { name: "From your reply rules" });
    for (const words of [
      "replied to a mail",
      "could not draft",
      "could not send",
      "has ended",
      "agentmail bridge rules log",
      "agentmail bridge rules start front-desk",
    ])
      await shown(card, words);
    await auditScreen(page, "rule-notices");
    // The switch registers the service worker. No push service can run here.
    await page.evaluate(() => {
      PushManager.prototype.subscribe = () => Promise.reject(new Error("No push service"));
    });
    await page.getByRole("switch", { name: "Notify this device" }).click();
    await shown(page, "No push service");
    expect((await deliverPush(page)).body).toBe(newest);

    await button(card, "Mark as seen").click();
    await button(card, "Show earlier notices").click();
    expect([
      await card.getByRole("listitem").count(),
      await card.getByText("New", { exact: true }).count(),
    ]).toEqual([5, 0]);
    await link(page, "Bridges").click();
    await button(page, "Add a bridge").waitFor();
    expect(await link(page, "See notices").count()).toBe(0);
  });
}

describeOnPostgres("a bridge's own requests", () => describeInChromium("as their owner sees them", cases));
