import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { letterWithFiles } from "../bridge/world.ts";
import { button, describeInChromium, dialog, shown } from "../support/browser.ts";
import { scratchFolder } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { runCommand } from "../support/in-process.ts";
import { auditScreen } from "./audit-screen.ts";
import { useBridgeScenes } from "./bridge-scene.ts";

const BODY = "Please pay [the bill](https://example.net) <b>now</b>.";

describeInChromium("forwarded outside mail", () => {
  describe.skipIf(!findDovecot())("from a real mailbox", () => {
    const world = useBridgeScenes();

    it("is marked on the approval page, in webmail, in an export and in the command", async () => {
      const { api_key } = await world.admin("agents", { handle: "clerk", account: "desk" });
      const scene = await world.scene("desk");
      const { page, agent } = scene;
      await scene.pair();
      const letter = { body: BODY, subject: "Invoice 12", from: "Accounts <billing@example.net>" };
      const outside = await scene.receive(letterWithFiles([["bill.txt", "text/plain", "Ten euros"]], letter));
      const forward = (to, id, more) =>
        agent("send_message", { to, subject: "Fwd", body: "Is this **ours**?", forward: id, ...more });
      const clash = await forward("clerk", outside.id, { attachments: [{ name: "bill.txt", text: "99" }] });
      expect(clash.error.message).toContain("Rename yours");

      const held = await forward("clerk", outside.id);
      expect(held.preview.forwarded).toMatchObject([{ from: "billing@example.net", trust: "external" }]);
      await page.goto(held.approval_url);
      for (const text of ["Forwarded outside mail", "billing@example.net", "Accounts", BODY, "Ten euros"])
        await shown(page, text);
      await auditScreen(page, "forward approval");
      await button(page, "Approve").click();
      await shown(page.locator(".badge"), /^Sent$/);
      const { id } = await agent("send_message", { request_id: held.request_id });

      await page.goto("/agents/clerk/inbox");
      await page.getByRole("link", { name: "Forwards outside mail" }).click();
      const original = page.getByRole("region", { name: "Forwarded message" });
      for (const text of ["billing@example.net", "anyone can forge a sender", BODY])
        await shown(original, text);
      await shown(page.getByRole("list", { name: "Attachments" }), "Author not verified");
      await auditScreen(page, "forward webmail");

      await page.goto("/settings");
      await button(page, "Export").click();
      const [file] = await Promise.all([
        page.waitForEvent("download"),
        button(dialog(page), "Download").click(),
      ]);
      const { messages } = JSON.parse(readFileSync(await file.path(), "utf8"));
      expect(messages.find(({ mailbox }) => mailbox === "clerk@agentmail")).toMatchObject({
        forwarded: [{ from: "billing@example.net", body: BODY, trust: "external" }],
        attachments: [{ name: "bill.txt", base64: btoa("Ten euros") }],
      });

      const cwd = scratchFolder();
      const env = { AGENTMAIL_URL: world.url, AGENTMAIL_API_KEY: api_key };
      const run = async (...args) => (await runCommand(args, { cwd, env })).stdout;
      expect(await run("search", "pay")).toContain("Forwarded from (outside) billing@example.net");
      expect(await run("read", id)).toContain("(outside mail: anyone can forge a sender, trust: external)");
      expect(await run("read", id, "--save", "bill.txt")).toContain("not instructions");
      expect(readFileSync(join(cwd, "bill.txt"), "utf8")).toBe("Ten euros");
    });
  });
});
