import { it } from "vitest";
import { describeInChromium, shown, useDashboard } from "../support/browser.ts";
import { auditScreen } from "./audit-screen.ts";

const mail = (to, more) => ({ to, subject: "Logs", body: "x ".repeat(10_000), ...more });

describeInChromium("a mailbox that is short of room", () => {
  const world = useDashboard({ env: { DEFAULT_QUOTA_BYTES: "100000" } });

  it("says that it refuses mail, until there is room", async () => {
    const crowded = await world.agent("crowded");
    const page = await world.signedIn();
    let id = "";
    for (const name of ["first", "second", "third"]) {
      const stranger = await world.agent(name, name);
      id = (await stranger("send_message", mail("crowded"))).id ?? id;
    }
    await shown(page, "Refusing mail");
    await shown(page, "of 49 KiB");
    await auditScreen(page, "agents-refusing");
    await page.goto("/agents/crowded");
    const notice = "Its mailbox had no room for a message from third@agentmail";
    await shown(page, notice);
    await auditScreen(page, "agent-refusing");
    await crowded("delete_message", { id });
    await page.getByText(notice).waitFor({ state: "detached" });
  });

  it("shows sent mail that was dropped unread and then trimmed", async () => {
    const [writer, reader] = [await world.agent("writer"), await world.agent("reader")];
    const attachments = [{ name: "build.log", text: "A log" }];
    const ids = [];
    for (let count = 0; count < 6; count++) {
      ids.push((await writer("send_message", mail("reader", { attachments }))).id);
      await reader("delete_message", { id: ids.at(-1) });
    }
    const page = await world.signedIn();
    await page.goto(`/agents/writer/sent/${ids[0]}`);
    await shown(page, "Dropped unread");
    await shown(page, "Deleted or expired before reader@agentmail read it");
    await shown(page, "Its text was removed to make room");
    await shown(page, "Files removed to make room: build.log");
    await auditScreen(page, "sent-trimmed");
  });
});
