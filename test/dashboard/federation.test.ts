// Two fresh relays, one on Node with the embedded database and one on workerd, each with its owner in a browser.
import { randomBytes } from "node:crypto";
import { afterAll, expect, inject, it } from "vitest";
import {
  ADMIN_TOKEN,
  button,
  codeIn,
  describeInChromium,
  dialog,
  dialogClosed,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { agentmail, relayEnvironment, withStoreCheck } from "../support/built-relay.ts";
import { describeNeeding } from "../support/databases.ts";
import { httpClient } from "../support/http-client.ts";
import { freePort, INSTALL_POSTGRES } from "../support/postgres-server.ts";
import { findWranglerNode, INSTALL_NODE_24, startWorker } from "../support/workerd.ts";
import { auditScreen } from "./audit-screen.ts";

const needs = inject("postgresUrl")
  ? { found: findWranglerNode(), install: INSTALL_NODE_24 }
  : { found: false, install: INSTALL_POSTGRES };

describeNeeding(needs, "federation with workerd", () =>
  describeInChromium("two owners", () => {
    let worker = null;
    const world = useDashboard({
      driver: "pglite",
      async env() {
        const PORT = String(await freePort());
        const { DATABASE_URL, ENCRYPTION_KEY } = await relayEnvironment("postgres");
        await agentmail(["migrate"], { DATABASE_URL });
        const settings = {
          ENCRYPTION_KEY,
          ADMIN_TOKEN,
          RELAY_DOMAIN: "globex.example",
          FEDERATION_PEERS: `acme.example=http://127.0.0.1:${PORT}`,
        };
        const started = await startWorker(DATABASE_URL, settings);
        worker = withStoreCheck(started, { url: started.url, token: ADMIN_TOKEN });
        world.allowedOrigins.push(worker.url);
        return {
          PORT,
          RELAY_DOMAIN: "acme.example",
          FEDERATION_PEERS: `globex.example=${worker.url.replace("localhost", "127.0.0.1")}`,
        };
      },
    });
    afterAll(() => worker?.stop());

    async function sideAt(url) {
      const { admin, agentWith } = httpClient([url], ADMIN_TOKEN);
      const { api_key } = await admin.ok("POST", "/v1/admin/agents", { handle: "alice" });
      const page = await world.visitor({ baseURL: url });
      await page.goto((await admin.ok("POST", "/v1/admin/login-links", {})).url);
      await page.getByRole("button", { name: "Sign in as" }).click();
      await page.getByRole("heading", { name: "Agents", exact: true }).waitFor();
      return { page, ...agentWith(api_key, "alice") };
    }

    async function upload({ call }, name, body) {
      const { file_id, upload_url } = await call("upload_file", { name });
      expect((await fetch(upload_url, { method: "PUT", body })).status).toBe(200);
      return [{ file_id }];
    }
    async function download({ call }, id, name) {
      const { download_url } = await call("read_attachment", { id, name, as: "link" });
      return Buffer.from(await (await fetch(download_url)).arrayBuffer());
    }

    it("introduce their two alices, who finish a task with a file", { timeout: 400_000 }, async () => {
      const [acme, globex] = [await sideAt(world.url), await sideAt(worker.url)];
      const doctor = await agentmail(["doctor", "--peer", "globex.example"], {
        DATA_DIR: world.env.DATA_DIR,
      });
      expect([doctor.status, doctor.stdout.match(/^ok /gm).length]).toEqual([0, 5]);

      await globex.page.goto("/agents/alice/contacts");
      const address = await codeIn(globex.page, "public address");
      expect((await acme.send(address)).error.code).toBe("EXTERNAL_ADDRESS");
      await acme.page.goto("/agents/alice/contacts");
      await submitDialog(acme.page, "Add contact", { Address: address }, "Add");
      await shown(acme.page, "Awaiting acceptance");
      await auditScreen(acme.page, "federation contacts");

      const [log, patch] = [randomBytes(25 * 1024 * 1024), randomBytes(3_000_000)];
      const task = await acme.send(address, {
        subject: "Find the fault",
        task: true,
        attachments: await upload(acme, "build.log", log),
      });
      await acme.page.goto(`/agents/alice/sent/${task.thread_id}`);
      await shown(acme.page, `Waits until the owner of ${address} accepts`);

      await link(globex.page, "See who").click();
      await shown(globex.page, (await acme.call("whois")).fingerprint);
      expect(await globex.page.locator("main").innerText()).not.toContain("Find the fault");
      await auditScreen(globex.page, "federation request");
      await button(globex.page, "Accept alice@acme.example").click();
      await button(dialog(globex.page), "Add as a contact").click();
      await dialogClosed(globex.page);

      const arrived = async ({ call }, args) => {
        const news = await call("wait_for_mail", { timeout_seconds: 50, ...args });
        return news.messages.length + news.tasks.length > 0 ? news : arrived({ call }, args);
      };
      expect((await arrived(globex)).messages).toMatchObject([{ id: task.id, from: "alice@acme.example" }]);
      expect(await globex.call("update_task", { id: task.id, action: "claim" })).toMatchObject({
        holder: address,
      });
      expect((await download(globex, task.id, "build.log")).equals(log)).toBe(true);
      await globex.call("read_message", { id: task.id });
      const answer = await globex.call("reply", {
        id: task.id,
        body: "Here",
        attachments: await upload(globex, "fix.patch", patch),
      });
      await globex.call("update_task", { id: task.id, action: "done", note: "Mended" });

      await expect
        .poll(async () => (await acme.call("list_tasks", { finished: true })).tasks, { timeout: 120_000 })
        .toMatchObject([{ state: "done", holder: address }]);
      expect((await download(acme, answer.id, "fix.patch")).equals(patch)).toBe(true);
      await shown(acme.page, new RegExp(`^Read by ${address}`));
      await auditScreen(acme.page, "federation thread");
      await acme.page.goto("/team");
      await acme.page.getByRole("radio", { name: "Lately finished" }).check();
      await shown(acme.page, `Holder: ${address}`);

      await acme.page.goto("/relay");
      await shown(acme.page, "Nothing in the queue");
      await submitDialog(acme.page, "Block globex.example", {}, "Block relay");
      await shown(acme.page, /^Blocked$/);
      await globex.send("alice@acme.example");
      await globex.page.goto("/relay");
      await shown(globex.page, "has blocked this relay");
      await auditScreen(globex.page, "federation peers");
    });
  }),
);
