// What an owner gives a program, and the library in a page of another site.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { afterAll, expect, it } from "vitest";
import {
  button,
  codeIn,
  describeInChromium,
  dialog,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { freePort } from "../support/postgres-server.ts";
import { auditScreen } from "./audit-screen.ts";

describeInChromium("a program's credentials", () => {
  let site = "";
  const server = createServer(async ({ url }, response) => {
    const isScript = /^\/[\w-]+\.js$/.test(url);
    response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
    response.end(
      isScript ? await readFile(`dist/client${url}`) : "<!doctype html><title>Another site</title>",
    );
  });
  const world = useDashboard({
    async env() {
      const port = await freePort();
      server.listen(port, "127.0.0.1");
      site = `http://127.0.0.1:${port}`;
      world.allowedOrigins.push(site);
      return { ALLOWED_ORIGINS: site };
    },
  });
  afterAll(() => void server.close());

  async function saved(page, what) {
    const secret = await codeIn(dialog(page), what);
    await dialog(page).getByRole("button", { name: "I have" }).click();
    return secret;
  }

  it("are made and revoked in the dashboard, which shows what a token did", async () => {
    const page = await world.signedIn("maker");
    await page.goto("/settings");
    await button(page, "New token").click();
    await dialog(page).getByLabel("Name").fill("help desk");
    await dialog(page).getByLabel("Expires after").fill("30");
    await button(dialog(page), "Create token").click();
    const headers = { authorization: `Bearer ${await saved(page, "account token")}` };
    const create = (handle) =>
      fetch(`${world.url}/v1/account/agents`, {
        method: "POST",
        headers,
        body: JSON.stringify({ handle, isolated: true }),
      });
    expect((await create("ticket-1")).status).toBe(201);
    await shown(page, /^Expires /);
    await auditScreen(page, "account tokens");

    await page.goto("/agents/ticket-1/keys");
    await button(page, "New key").click();
    await dialog(page).getByLabel("Name").fill("monitor");
    await dialog(page).getByRole("radio", { name: "Read only" }).check();
    await auditScreen(page, "new key");
    await button(dialog(page), "Create key").click();
    const key = { "x-api-key": await saved(page, "API key") };
    await shown(page.locator(".badge"), "Read only");
    expect(
      (await fetch(`${world.url}/v1/tools/delete_message`, { method: "POST", headers: key, body: "{}" }))
        .status,
    ).toBe(403);
    await page.goto("/agents/ticket-1/contacts");
    expect(await page.getByRole("switch", { name: "Close it to your other agents" }).isChecked()).toBe(true);

    await page.goto("/activity");
    await shown(page, "the account token “help desk”");
    await page.goto("/settings");
    await submitDialog(page, "Revoke help desk", {}, "Revoke token");
    await shown(page, "No tokens");
    expect((await create("ticket-2")).status).toBe(401);
  });

  it("work with the built library in a browser, files included", async () => {
    const { api_key } = await world.admin("agents", { handle: "in-a-page" });
    const page = await world.visitor({ baseURL: site });
    await page.goto("/");
    // As a text, because the test runner would rewrite the import.
    const program = `(async () => {
      const { AgentMail } = await import("/index.js");
      const mail = new AgentMail(${JSON.stringify({ url: world.url, apiKey: api_key })});
      const attachments = [await mail.upload({ name: "a.txt", content: "x".repeat(200000) })];
      const { id, body } = await mail.ask({ to: "echo", subject: "Hi", body: "From a page", attachments });
      return [body, (await mail.readFile(id, "a.txt")).length];
    })()`;
    expect(await page.evaluate(program)).toEqual(["From a page", 200_000]);
  });
});
