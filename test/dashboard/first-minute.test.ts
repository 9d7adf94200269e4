// From nothing to a connected agent, with the very text that the page shows.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { parse as parseToml } from "smol-toml";
import { expect, it, onTestFinished } from "vitest";
import {
  button,
  codeIn,
  describeInChromium,
  dialogClosed,
  errorBeside,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";

const onlyValue = (servers) => Object.values(servers)[0];
const fromJson = (section, urlKey) => (text) => {
  const server = onlyValue(JSON.parse(text)[section]);
  return [server[urlKey], server.headers];
};

/** Each reads a snippet as its client would, and gives the address and the headers. */
const READERS = {
  "Claude Code": (text) => {
    const [, url, name, value] =
      /^claude mcp add --transport http [\w-]+ (\S+) --header "(\w+): ([^"]+)"$/.exec(text);
    return [url, { [name]: value }];
  },
  Cursor: fromJson("mcpServers", "url"),
  Windsurf: fromJson("mcpServers", "serverUrl"),
  "VS Code": fromJson("servers", "url"),
  Codex: (text) => {
    const server = onlyValue(parseToml(text).mcp_servers);
    return [server.url, server.http_headers];
  },
  "Gemini CLI": fromJson("mcpServers", "httpUrl"),
};

async function snippetFor(page, client) {
  await page.getByRole("radio", { name: client }).check();
  return codeIn(page, "snippet");
}

async function connectWith(page, name) {
  const [url, headers] = READERS[name](await snippetFor(page, name));
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  return async (tool, args) =>
    JSON.parse((await client.callTool({ name: tool, arguments: args })).content[0].text).result;
}

describeInChromium("the first minute on the embedded database", () => {
  const world = useDashboard({ driver: "pglite" });

  it("goes from the printed link to exchanged mail, and a revoked key shuts the client out", async () => {
    const page = await world.visitor();
    const printed = /http\S+\/link#\S+/.exec(world.relay.output.stdout)[0];
    const previewer = await world.visitor();
    await previewer.goto(printed);
    await button(previewer, "Sign in as owner").waitFor();
    await page.goto(printed);
    await button(page, "Sign in as owner").click();
    await link(page, "my-agent").waitFor();
    expect(page.url()).toBe(`${world.url}/`);
    await previewer.reload();
    await shown(previewer, "This link has been used");

    await link(page, "New agent").click();
    const handle = await field(page, "Handle").inputValue();
    await button(page, "Create agent").click();
    await shown(page, "Waiting for its first connection");
    const call = await connectWith(page, "Claude Code");
    await shown(page, /^Connected$/);
    for (const client of Object.keys(READERS)) {
      expect((await (await connectWith(page, client))("whois")).handle).toBe(handle);
    }
    const [, url, name, value] = /^curl -X POST (\S+) -H "(\w+): ([^"]+)"$/.exec(
      await snippetFor(page, "curl"),
    );
    expect((await fetch(url, { method: "POST", headers: { [name]: value } })).status).toBe(200);

    await button(page, "Send a test message").click();
    await shown(page, "The test message is in its inbox");
    await call("read_message", { id: (await call("check_inbox")).messages[0].id });
    await shown(page, "The agent has read the test message");

    const apiKey = await codeIn(page, "API key");
    await link(page, "Open its inbox").click();
    await shown(page, "A test message");
    const colleague = world.withKey(world.relay.firstKey);
    const asked = await colleague("send_message", {
      to: handle,
      subject: "Arrives live",
      body: "Are you **there**?",
    });
    await page.getByRole("link", { name: "Arrives live" }).click();
    await page.locator("strong", { hasText: "there" }).waitFor();
    await shown(page, "Signature verified");
    expect((await call("check_inbox")).messages).toMatchObject([{ id: asked.id, read: false }]);

    await call("reply", { id: asked.id, body: "The agent is here." });
    await shown(page, "Not yet read by my-agent@agentmail");
    await colleague("get_thread", { thread_id: asked.id });
    await shown(page, /^Read by my-agent@agentmail/);
    await field(page, "Your reply").fill("So is its owner.");
    await button(page, "Send reply").click();
    await page.getByRole("article").getByText("So is its owner.").waitFor();
    expect((await colleague("get_thread", { thread_id: asked.id })).messages.at(-1).body).toBe(
      "So is its owner.",
    );

    await link(page, "Keys").click();
    await shown(page, "Last used");
    expect(await page.content()).not.toContain(apiKey);
    await submitDialog(page, "Revoke default", {}, "Revoke key");
    await shown(page, "No API keys");
    await expect(call("whois")).rejects.toThrow("revoked");
  });

  it("checks a handle as it is typed, and keeps what was typed through an error", async () => {
    const page = await world.signedIn("typist");
    await link(page, "New agent").click();
    const handle = field(page, "Handle");
    for (const [text, problem] of [
      ["my-agent", "taken"],
      ["Admin", "reserved"],
      ["no spaces", "not a valid handle"],
    ]) {
      await handle.fill(text);
      await expect.poll(() => errorBeside(handle)).toContain(problem);
    }
    await handle.fill("typists-agent");
    await shown(page, "Available.");
    await field(page, "Display name").fill("n".repeat(101));
    await button(page, "Create agent").click();
    expect(await errorBeside(field(page, "Display name"))).toBe(
      "Display name is longer than 100 characters. Shorten it.",
    );
    expect([await handle.inputValue(), await field(page, "Display name").inputValue()]).toEqual([
      "typists-agent",
      "n".repeat(101),
    ]);
  });

  it("can be done by keyboard alone", async () => {
    const page = await world.visitor();
    async function activate(control) {
      await control.waitFor();
      for (let presses = 0; !(await control.evaluate((stop) => stop === document.activeElement)); presses++) {
        expect(presses).toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
    }
    await page.goto((await world.admin("login-links", { account: "keyboard", create: true })).url);
    for (const control of [
      button(page, "Sign in as keyboard"),
      link(page, "New agent"),
      button(page, "Create agent"),
    ]) {
      await activate(control);
    }
    await activate(button(page, "Copy API key"));
    await activate(link(page, "Open its inbox"));
    await activate(button(page, "Compose"));
    await page.keyboard.type("echo");
    for (const text of ["", "By keyboard", "No mouse was used."]) {
      await page.keyboard.press("Tab");
      await page.keyboard.type(text);
    }
    await activate(button(page, "Send"));
    await dialogClosed(page);
    await expect.poll(() => page.getByRole("article").getByText("No mouse was used.").count()).toBe(2);
  });

  it("loads at most 150 KB of gzipped JavaScript, under a strict policy", async () => {
    const page = await world.signedIn();
    await link(page, "my-agent").waitFor();
    const paths = page.requests.map((request) => new URL(request.url()).pathname);
    const scripts = [...new Set(paths.filter((path) => path.endsWith(".js")))];
    expect(scripts).not.toEqual([]);
    const bytes = scripts.reduce(
      (sum, path) => sum + gzipSync(readFileSync(`dist/dashboard${path}`)).length,
      0,
    );
    expect(bytes).toBeLessThanOrEqual(150_000);
    expect((await fetch(`${world.url}${scripts[0]}`)).headers.get("content-encoding")).toBe("gzip");

    const policy = (await fetch(`${world.url}/agents/any/keys`)).headers.get("content-security-policy");
    expect(policy.split("; ")).toEqual(
      expect.arrayContaining([
        "default-src 'none'",
        "script-src 'self'",
        "frame-ancestors 'none'",
        "base-uri 'none'",
      ]),
    );
    expect(policy).not.toMatch(/unsafe|\*|:/);
    for (const path of [
      "/.well-known/openid-configuration",
      "/register",
      "/assets/..%2F..%2Fagentmail.js",
      "/assets/gone.js",
    ]) {
      expect((await fetch(`${world.url}${path}`)).status).toBe(404);
    }
  });
});
