import { expect, it } from "vitest";
import {
  addPasskey,
  button,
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

describeInChromium("the team screen", () => {
  const world = useDashboard({ env: { LOOP_LIMIT: "2" } });

  it("hands out, follows, releases and cancels a task, behind a supervised account's passkey", async () => {
    const page = await world.signedIn();
    await link(page, "Team").click();
    await shown(page, "No team yet");
    const worker = await world.agent("worker");
    await shown(page, "No unfinished tasks");
    await addPasskey(page);
    const gated = await world.agent("gated", undefined, { send_policy: "always" });
    await page.reload();

    const waiting = worker("wait_for_mail");
    await shown(page, "Waiting for mail");
    await submitDialog(
      page,
      "New task",
      { Task: "Fix <b>the</b> build", "Who may take it": "nobody" },
      "Hand out",
    );
    expect(await errorBeside(field(page, "Who may take it"))).toContain("nobody");
    await field(page, "Who may take it").fill("everyone");
    await button(dialog(page), "Hand out").click();
    await dialogClosed(page);
    const [{ id, trust }] = (await waiting).messages;
    expect(trust).toBe("owner");
    await worker("update_task", { id, action: "claim" });
    await shown(page, "Holder: worker");
    await link(page, "Fix <b>the</b> build").click();
    await button(page, "Delete message").click();
    await shown(dialog(page), "Deleting it cancels it.");
    await page.goto("/agents/gated/inbox");
    await shown(page, "Task: claimed");
    expect(await page.getByText("Unread by agent").count()).toBe(0);
    await link(page, "Team").click();

    await gated("send_message", { to: "worker", subject: "Held", body: "Held" });
    for (const _ of [1, 2, 3]) await worker("send_message", { to: "echo", subject: "Hi", body: "Hi" });
    await shown(page, "Waiting for your approval");
    await shown(page, "The loop brake stopped its mail to echo@agentmail");
    await auditScreen(page, "team-stuck");

    const withCookieAlone = await page.request.post(`/v1/account/team/tasks/${id}/release`, { data: {} });
    expect(withCookieAlone.status()).toBe(403);
    await submitDialog(page, "Release Fix <b>the</b> build", {}, "Release task");
    await dialogClosed(page);
    expect((await worker("list_tasks")).tasks).toMatchObject([{ id, state: "open" }]);
    await submitDialog(page, "Cancel Fix <b>the</b> build", {}, "Cancel task");
    await shown(page, "No unfinished tasks");
    await page.getByRole("radio", { name: "Lately finished" }).check();
    await shown(page, "Cancelled");
    await link(page, "Fix <b>the</b> build").click();
    await page.waitForURL(`**/inbox/sent/${id}`);
  });
});
