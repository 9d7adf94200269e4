import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import {
  addPasskey,
  button,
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
import { auditScreen } from "./audit-screen.ts";

const PHONE = { viewport: { width: 375, height: 720 } };
const QUESTION = {
  to: "human",
  subject: "May I drop the old table?",
  body: "The migration is ready. `orders_2019` has **no readers**, but it has no backup either.",
  expects_reply: true,
};
const row = (page, subject) => page.getByRole("link", { name: subject });

describeInChromium("the person's inbox", () => {
  const world = useDashboard({ env: { DEFAULT_QUOTA_BYTES: "100000" } });

  it("announces a question, and wakes the agent with the answer, on a phone and under supervision", async () => {
    const worker = await world.agent("db-worker", "lead", { send_policy: "always" });
    const reviewer = await world.agent("reviewer", "lead");
    const page = await world.signedIn("lead", PHONE);
    await addPasskey(page);
    await reviewer("send_message", { to: "human", subject: "Review is done", body: "Nothing to report." });
    const { id } = await worker("send_message", {
      ...QUESTION,
      attachments: [{ name: "plan.sql", text: "drop" }],
    });
    await shown(page, "1 message waits for your answer. You have not read 1 other message from your agents.");
    await link(page, "Inbox 2 waiting").waitFor();
    await auditScreen(page, "inbox-banner");
    await link(page, "Inbox 2 waiting").click();
    await row(page, "Review is done").waitFor();
    await auditScreen(page, "inbox-list");
    await page.getByRole("link", { name: "To answer" }).click();
    await row(page, "Review is done").waitFor({ state: "detached" });
    await row(page, QUESTION.subject).click();
    await button(page, "plan.sql 4 B").waitFor();
    await expect.poll(async () => (await worker("get_sent")).messages[0].status).toBe("read");
    await auditScreen(page, "inbox-question");

    await page.setViewportSize(PHONE.viewport);
    // A reload forgets the passkey check, so the answer has to ask for another.
    await page.reload();
    const waiting = worker("wait_for_mail", { thread_id: id });
    await field(page, "Your reply").fill("Back it up first.");
    await button(page, "Send reply").click();
    const [answer] = (await waiting).messages;
    expect(await worker("read_message", { id: answer.id })).toMatchObject({
      body: "Back it up first.",
      trust: "owner",
    });
    await link(page, "Inbox 1 waiting").waitFor();
    await link(page, "Back to questions").click();
    await shown(page, "No agent waits for your answer");
  });

  it("writes to its own agents only, warns before a question is deleted, and is exported", async () => {
    const [worker] = [await world.agent("builder", "maker"), await world.agent("outsider", "other")];
    const page = await world.signedIn("maker");
    await link(page, "Inbox").click();
    await submitDialog(
      page,
      "Compose",
      { To: "outsider", Subject: "Next", Message: "Start on the API." },
      "Send",
    );
    expect(await errorBeside(field(page, "To"))).toContain("not one of your agents");
    await field(page, "To").fill("everyone");
    await button(dialog(page), "Send").click();
    await shown(page, "Not yet read by builder@agentmail");
    expect((await worker("check_inbox")).messages).toMatchObject([{ subject: "Next", trust: "owner" }]);

    const task = await worker("send_message", {
      to: "human",
      subject: "Renew it",
      body: "By Friday.",
      task: true,
    });
    await page.goto(`/inbox/questions/${task.id}`);
    await button(page, "Mark as done").click();
    await shown(page, "No agent waits for your answer");
    expect((await worker("list_tasks", { finished: true })).tasks).toMatchObject([{ state: "done" }]);

    const { id } = await worker("send_message", QUESTION);
    await page.goto(`/inbox/received/${id}`);
    const { width, height } = await button(page, "Add recipients").boundingBox();
    expect(width).toBeGreaterThan(height);
    await button(page, "Add recipients").click();
    expect(await field(page, "To").inputValue()).toBe("builder@agentmail");
    await button(page, "Delete message").click();
    await shown(dialog(page), "builder@agentmail still waits for your answer");
    await button(dialog(page), "Delete").click();
    await shown(page, "Nothing is left of this thread");

    await page.goto("/settings");
    await button(page, "Export").click();
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      button(dialog(page), "Download").click(),
    ]);
    const { messages } = JSON.parse(readFileSync(await file.path(), "utf8"));
    expect(messages.filter(({ mailbox }) => mailbox === "human@agentmail")).toMatchObject([
      { body: "By Friday.", outgoing: false, task: { state: "done" } },
      { body: "Start on the API.", outgoing: true },
    ]);
  });

  it("says that it is full, on the page and in a notification, and makes room", async () => {
    const worker = await world.agent("chatty", "busy");
    const page = await world.signedIn("busy", { permissions: ["notifications"] });
    const report = () =>
      worker("send_message", { to: "human", subject: "Report", body: "word ".repeat(12_000) });
    const { id } = await report();
    await worker("send_message", QUESTION);
    expect((await report()).error.code).toBe("MAILBOX_FULL");
    await page.goto(`/inbox/received/${id}`);
    await link(page, "Inbox 1 waiting").waitFor();
    await page.addInitScript(() => {
      PushManager.prototype.subscribe = () => Promise.reject(new Error("No push service runs here."));
    });
    await page.goto("/inbox");
    await shown(page, "Your inbox is full");
    // Turning it on installs the service worker, to which DevTools then delivers the push.
    await button(page, "Notifications").click();
    await page.getByRole("switch", { name: "Notify this device" }).click();
    await shown(page, "No push service runs here.");
    expect((await deliverPush(page)).body).toBe(
      "1 message waits for your answer. Your inbox is full, and has refused mail from your agents.",
    );

    await page.reload();
    await submitDialog(page, "Make room", {}, "Delete read mail");
    await dialogClosed(page);
    await row(page, QUESTION.subject).waitFor();
    expect((await report()).status).toBe("stored");
  });
});
