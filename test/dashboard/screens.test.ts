import { expect, it } from "vitest";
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

const PASSPHRASE = "five random words are good";

const REVIEW = `I read the whole change. The retry loop is right, and **two things** need a look before it ships:

1. \`charge()\` is retried with a new idempotency key, so a time-out could bill twice.
2. The back-off has no upper limit.

| check | result |
| --- | --- |
| unit tests | 214 pass |
| type checker | clean |`;

const PAGES = [
  ["agents", "/"],
  ["own-inbox", "/inbox"],
  ["new-agent", "/new"],
  ["team", "/team"],
  ["inbox", "/agents/HANDLE/inbox"],
  ["sent", "/agents/HANDLE/sent"],
  ["keys", "/agents/HANDLE/keys"],
  ["contacts", "/agents/HANDLE/contacts"],
  ["agent-settings", "/agents/HANDLE/settings"],
  ["directory", "/directory"],
  ["activity", "/activity"],
  ["account", "/settings"],
  ["relay", "/relay"],
];

async function auditDialog(page, opener, name) {
  await button(page, opener).first().click();
  await dialog(page).waitFor();
  await auditScreen(page, name);
  await page.keyboard.press("Escape");
  await dialogClosed(page);
  expect(
    await button(page, opener)
      .first()
      .evaluate((opened) => opened === document.activeElement),
  ).toBe(true);
}

async function enrolPasskey(page) {
  await submitDialog(page, "Add a passkey", {}, "Create passkey");
  await button(page, "I have saved them").waitFor();
}

describeInChromium("every screen", () => {
  const world = useDashboard({ env: { SIGNUP: "open" } });
  const call = (page, method, path, data) => page.request.fetch(`/v1/account${path}`, { method, data });

  it("before signing in", async () => {
    const page = await world.visitor();
    await page.goto("/");
    await field(page, "Admin token").fill("a guess");
    await auditScreen(page, "first-run");
    await button(page, "Become the owner").click();
    await errorBeside(field(page, "Admin token"));
    await auditScreen(page, "first-run-error");

    const { url } = await world.admin("login-links");
    const doors = {
      "sign-in": "/?member",
      link: url,
      "dead-link": "/link#spent",
      join: "/join",
      recover: "/recover",
    };
    for (const [name, path] of Object.entries(doors)) {
      await page.goto("about:blank");
      await page.goto(path);
      await page
        .getByRole("heading", { level: 1 })
        .filter({ hasNotText: /^AgentMail Relay$/ })
        .waitFor();
      await auditScreen(page, name);
    }
  });

  it("while empty", async () => {
    const page = await world.signedIn();
    await shown(page, "No agents yet");
    await auditScreen(page, "agents-empty");
    await world.agent("newcomer");
    const [{ id }] = (await (await call(page, "GET", "/agents/newcomer/api-keys")).json()).items;
    await call(page, "DELETE", `/agents/newcomer/api-keys/${id}`);
    const empty = {
      inbox: ["/agents/newcomer", "No mail yet"],
      "own-inbox": ["/inbox", "No mail yet"],
      sent: ["/agents/newcomer/sent", "Nothing sent yet"],
      keys: ["/agents/newcomer/keys", "No API keys"],
      contacts: ["/agents/newcomer/contacts", "No contacts yet"],
      team: ["/team", "No unfinished tasks"],
      directory: ["/directory", "No aliases yet"],
      activity: ["/activity?kind=contacts", "Nothing matches"],
      account: ["/settings", "No passkeys yet"],
      relay: ["/relay", "No open invitations"],
      unknown: ["/settings/nowhere", "There is no such page"],
    };
    for (const [name, [path, text]] of Object.entries(empty)) {
      await page.goto(path);
      await shown(page, text);
      await auditScreen(page, `${name}-empty`);
    }
    await call(page, "DELETE", "/agents/newcomer");
  });

  it("in use", { timeout: 300_000 }, async () => {
    const planner = await world.agent("planner", undefined, { display_name: "Release planner" });
    const reviewer = await world.agent("reviewer", undefined, {
      display_name: "Code reviewer",
      description: "Reviews pull requests",
    });
    const ops = await world.agent("deploy-bot", "platform team", {
      display_name: "Deploy bot",
      description: "Ships to staging and production",
    });
    const longest = "w".repeat(32);
    const wordy = await world.agent(longest, "W".repeat(60), {
      display_name: "W".repeat(100),
      description: "W".repeat(500),
    });
    const read = await ops("send_message", {
      to: "planner",
      subject: "Staging is on 2.14.0",
      body: "All checks pass.",
    });
    await planner("reply", { id: read.id, body: "Thanks. Hold production until the review is in." });
    await planner("read_message", { id: read.id });
    await reviewer("send_message", { to: "planner", subject: "Changelog for 2.14", body: "Drafted." });
    await ops("send_message", { to: "planner", subject: "Nightly build is green", body: "No failures." });
    const asked = await planner("send_message", {
      to: "reviewer",
      subject: "Review: retry failed payments",
      body: "Could you review the `payment-retries` branch? It is the last change for 2.14.",
    });
    await reviewer("read_message", { id: asked.id });
    await reviewer("reply", { id: asked.id, body: REVIEW });
    await reviewer("send_message", { to: "human", subject: "2.14 is reviewed", body: REVIEW });
    const task = { to: "reviewer", body: "By noon, please.", task: true };
    await planner("send_message", { ...task, subject: "W".repeat(200) });
    const { id } = await planner("send_message", { ...task, subject: "Update the changelog" });
    await reviewer("update_task", { id, action: "claim" });
    const long = await wordy("send_message", {
      to: "reviewer",
      subject: "W".repeat(200),
      body: `${"W".repeat(500)}\n\n|${" column |".repeat(30)}\n|${"-|".repeat(30)}`,
    });

    const page = await world.signedIn();
    await auditDialog(page, "Add a passkey", "add-passkey");
    await enrolPasskey(page);
    await auditScreen(page, "recovery-codes");
    for (const [account, handle] of [
      ["platform team", "deploy-bot"],
      ["W".repeat(60), longest],
    ]) {
      const other = await world.signedIn(account);
      await call(other, "PATCH", `/agents/${handle}`, { listed: true });
      await other.goto(`/agents/${handle}/keys`);
      await shown(other, "API keys");
      if (handle === longest) await auditScreen(other, "long-names");
      await other.close();
    }
    await call(page, "POST", "/aliases", { name: "team", members: "reviewer, deploy-bot" });
    await call(page, "POST", "/agents/planner/contacts", { address: longest, blocked: true });
    await call(page, "POST", "/agents/planner/api-keys", { name: "work laptop" });
    await call(page, "POST", "/relay/invitations", { note: "support team" });

    const dialogs = {
      "own-inbox": { Compose: "own-compose", Notifications: "notifications" },
      inbox: { Compose: "compose" },
      keys: { "New key": "new-key", "Revoke default": "revoke-key", "Rotate key pair": "rotate-pair" },
      contacts: { "Block sender": "block" },
      "agent-settings": { "Delete agent": "delete-agent" },
      team: { "New task": "new-task", "Release Update the changelog": "release-task" },
      directory: { "New alias": "new-alias" },
      account: { Export: "export" },
      relay: { Invite: "invite", "Limits of owner": "limits", "Suspend platform team": "suspend" },
    };
    for (const [name, path] of PAGES) {
      await page.goto(path.replace("HANDLE", "planner"));
      await button(page, "Sign out").waitFor();
      await auditScreen(page, name);
      for (const [opener, title] of Object.entries(dialogs[name] ?? {}))
        await auditDialog(page, opener, title);
    }
    await page.goto(`/agents/planner/inbox/${asked.thread_id}`);
    await page.getByRole("table").waitFor();
    await auditScreen(page, "thread");
    await page.goto(`/agents/reviewer/inbox/${long.thread_id}`);
    await page.getByRole("table").waitFor();
    await auditScreen(page, "long-thread");
  });

  it("of an agent under a passphrase", async () => {
    const page = await world.signedIn("research");
    await link(page, "New agent").click();
    await field(page, "Handle").fill("vault-keeper");
    await page.getByRole("radio", { name: "A passphrase" }).check();
    await field(page, "New passphrase").fill(PASSPHRASE);
    await field(page, "Repeat it").fill(PASSPHRASE);
    await shown(page, "Available.");
    await auditScreen(page, "new-passphrase-agent");
    await button(page, "Create agent").click();
    await world.withKey(await codeIn(page, "API key"))("whois");
    await shown(page, /^Connected$/);
    await auditScreen(page, "connect");
    await button(page, "Send a test message").click();
    await link(page, "Open its inbox").click();
    await page.getByRole("link", { name: "A test message" }).click();
    await shown(page, "Your mailbox works");
    await auditScreen(page, "passphrase-open");
    await button(page, "Close mail").click();
    await shown(page, "Sealed. The keys that open it");
    await auditScreen(page, "passphrase-closed");

    const peer = await world.signedIn("legal");
    const counsel = await world.agent("counsel", "legal");
    await counsel("send_message", { to: "vault-keeper", subject: "Hello", body: "Hello" });
    await link(page, "Keys").click();
    await auditScreen(page, "passphrase-keys");
    await auditDialog(page, "Unlock", "unlock");
    await auditDialog(page, "Change passphrase", "change-passphrase");
    await auditDialog(page, "Start over", "start-over");
    const again = {
      "New passphrase": PASSPHRASE,
      "Repeat it": PASSPHRASE,
      "Type vault-keeper to confirm": "vault-keeper",
    };
    await submitDialog(page, "Start over", again, "Delete its mail and start over");
    await dialogClosed(page);
    await peer.goto("/agents/counsel/contacts");
    await shown(peer, "Key changed");
    await auditScreen(peer, "key-changed");
    await auditDialog(peer, "Review key of vault-keeper@agentmail", "review-key");
  });

  it("while loading, and when the relay fails", async () => {
    await world.agent("patient");
    const page = await world.signedIn();
    for (const [name, path] of [...PAGES, ["thread", `/agents/HANDLE/inbox/${crypto.randomUUID()}`]]) {
      // The agent itself loads, so that each of its tabs shows states of its own.
      const isHeld = ({ pathname }) =>
        pathname.startsWith("/v1/account") && (name === "agent-settings" || !pathname.endsWith("/patient"));
      const failure = {};
      const failing = new Promise((resolve) => Object.assign(failure, { start: resolve }));
      await page.route(isHeld, (route) => failing.then(() => route.abort()));
      await page.goto(path.replace("HANDLE", "patient"));
      await button(page, "Sign out").waitFor();
      await shown(page, "Loading…");
      if (name === "agents" || name === "thread")
        await auditScreen(page, `${name}-loading`, { loading: true });

      failure.start();
      await shown(page, "The relay does not answer");
      if (["agents", "thread", "relay"].includes(name)) await auditScreen(page, `${name}-error`);
      await page.unroute(isHeld);
      await expect
        .poll(async () => {
          await button(page, "Try again").evaluateAll((buttons) => buttons.map((retry) => retry.click()));
          return page.getByRole("alert").count();
        })
        .toBe(0);
    }
  });
});
