// From an empty home to an approved reply, with the built command in a terminal, Chromium and Dovecot.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, it, onTestFinished } from "vitest";
import { commandInTerminal, DOWN, ENTER, hasScript, INTERRUPT } from "../bridge/command-terminal.ts";
import { useDovecot } from "../bridge/provider-fixtures.ts";
import { letter, repeating } from "../bridge/world.ts";
import { newMachine } from "../clients/machine.ts";
import { addPasskey, button, describeInChromium, dialog, shown, useDashboard } from "../support/browser.ts";
import { selfSignedFor } from "../support/certificate.ts";
import { scratchFolder } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { NO_KEYRING } from "../support/in-process.ts";
import { steadyPort } from "../support/postgres-server.ts";
import { BUILT_COMMAND, startServer } from "../support/processes.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";
import { auditScreen } from "./audit-screen.ts";

/** The link and the code that the command shows for its confirmation. */
async function confirmationIn(terminal) {
  const pattern = /It must show (\S+)\.\s+(http\S+)\s/;
  await expect.poll(terminal.screen, { timeout: 90_000 }).toMatch(pattern);
  const [, code, url] = pattern.exec(terminal.screen());
  return { code, url };
}

async function clientFrom(home, server) {
  const { url, headers } = JSON.parse(readFileSync(join(home, ".claude.json"), "utf8")).mcpServers[server];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  return repeating(async (name, args) => {
    const { result, error } = JSON.parse((await client.callTool({ name, arguments: args })).content[0].text);
    return result ?? { error };
  });
}

function cases() {
  const world = useDashboard();
  const dovecot = useDovecot({ tls: true });

  it("goes from an empty home to a reply that is sent while the agent makes no call", async () => {
    const [home, port, user] = [join(scratchFolder(), "home"), await steadyPort(), dovecot.addUser()];
    mkdirSync(home);
    const certificate = await selfSignedFor("localhost", "The SMTP server");
    const smtp = await startSmtpSink({ tls: certificate, secure: true, password: user.password });
    onTestFinished(() => smtp.stop());
    const trusted = join(home, "..", "trusted.pem");
    writeFileSync(trusted, `${dovecot.ca}\n${certificate.cert}`);
    const env = {
      ...newMachine(world).env,
      HOME: home,
      DATA_DIR: undefined,
      AGENTMAIL_CONFIG_DIR: undefined,
    };
    Object.assign(env, NO_KEYRING, { PORT: String(port), NODE_EXTRA_CA_CERTS: trusted });
    const origin = `http://localhost:${port}`;
    world.allowedOrigins.push(origin);
    const page = await world.visitor({ baseURL: origin });

    const terminal = commandInTerminal(["setup"], env, home);
    await terminal.answer("Which client", ENTER);
    expect(terminal.screen()).toContain("It does not hold against an agent that runs commands");
    const { code, url } = await confirmationIn(terminal);
    await page.goto(url);
    await page.getByRole("button", { name: "Sign in as" }).click();
    await shown(page, code);
    await auditScreen(page, "confirm-bridge");
    await button(page, "Create a passkey and confirm").click();
    await dialog(page).getByRole("button", { name: "I have" }).click();
    await shown(page, "Go back to the terminal");
    for (const [question, keys] of [
      ["The address of the mail account", user.address],
      ["Who hosts it?", `localhost:${dovecot.tlsPort}`],
      ["The SMTP server", `localhost:${smtp.port}`],
      ["The password", user.password],
      ["What may claude-code do", ""],
    ])
      await terminal.answer(question, keys + ENTER);
    await expect.poll(terminal.screen).toContain('"event":"relay.connected"');
    expect(new Set(terminal.screen().match(/◆ {2}[^\r\n]+/g)).size).toBe(6);
    const { credentials } = await page.devtools.send("WebAuthn.getCredentials", page.authenticator);
    expect(credentials.map(({ signCount }) => signCount)).toEqual([1]);

    const agent = await clientFrom(home, "agentmail-claude-code");
    const { cursor } = await agent("wait_for_mail", { timeout_seconds: 0 });
    await dovecot.deliver(user, letter({ subject: "Lunch?", body: "Are you free on Friday?" }));
    const [{ id }] = (await agent("wait_for_mail", { after: cursor })).messages;
    const { approval_url } = await agent("reply", { id, body: "Yes, at noon." });
    await page.goto(approval_url);
    await shown(page, "Are you free on Friday?");
    expect(smtp.received).toEqual([]);
    await button(page, "Approve").click();
    await expect.poll(() => smtp.received.map(({ to }) => to)).toEqual([["sender@example.net"]]);
    expect(smtp.received[0].raw.toString()).toContain("Yes, at noon.");

    terminal.type(INTERRUPT);
    expect(await terminal.status).toBe(0);
    expect(terminal.screen()).not.toMatch(new RegExp(`am_live_|${user.password}`));

    const again = await startServer([...BUILT_COMMAND, "serve"], { env, cwd: home });
    onTestFinished(() => again.stop());
    await expect.poll(() => again.output.stderr).toContain('"event":"relay.connected"');
    const { messages } = await (await clientFrom(home, "agentmail-claude-code"))("list_messages", {});
    expect(messages.map(({ subject }) => subject)).toEqual(["Lunch?"]);
  });

  it("hands its bridge to a relay that is running, and asks nothing twice", async () => {
    const machine = newMachine(world);
    const user = dovecot.addUser();
    const setup = ["setup", "--client", "cursor", "--address", user.address, "--no-smtp"];
    setup.push("--imap", `localhost:${dovecot.port}`, "--imap-security", "none");
    const env = { ...machine.env, ...NO_KEYRING };
    const first = commandInTerminal(setup, env, machine.home);
    const page = await world.visitor();
    await page.goto((await confirmationIn(first)).url);
    await page.getByRole("button", { name: "Sign in as" }).click();
    await button(page, "Create a passkey and confirm").click();
    await dialog(page).getByRole("button", { name: "I have" }).click();
    await first.answer("The password", INTERRUPT);
    expect(await first.status).toBe(1);

    const second = commandInTerminal(setup, env, machine.home);
    await second.answer("The password", user.password + ENTER);
    await second.answer("What may cursor do", DOWN + ENTER);
    expect(await second.status).toBe(0);
    expect(second.screen()).not.toContain("It must show");
    expect(second.screen()).toMatch(/to cursor: read\.[\s\S]*The bridge is running/);
  });

  it("connects a client to a supervised account once its owner confirms it with their passkey", async () => {
    const page = await world.signedIn("careful");
    await addPasskey(page);
    await world.admin("agents", { handle: "watched", account: "careful", send_policy: "always" });
    const machine = newMachine(world);
    const connect = ["connect", "claude-code", "--account", "careful", "--handle", "second"];
    expect((await machine.agentmail(connect)).stderr).toContain("Run this in a terminal");

    const terminal = commandInTerminal(connect, machine.env, machine.home);
    const { code, url } = await confirmationIn(terminal);
    const stranger = await world.signedIn("stranger");
    await stranger.goto(url);
    await shown(stranger, "The command is for the account careful");
    await page.goto(url);
    await shown(page, code);
    await button(page, "Confirm").click();
    expect(await terminal.status).toBe(0);
    expect(url).not.toContain(machine.keyOf("second"));
    expect(await (await clientFrom(machine.home, "agentmail-second"))("whois", {})).toMatchObject({
      address: "second@agentmail",
    });
  });
}

describeInChromium("agentmail setup", () =>
  describe.skipIf(!hasScript || !findDovecot())("on Dovecot", cases),
);
