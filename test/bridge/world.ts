// A relay and a bridge inside the test's process, with the mail account on loopback.
import { once } from "node:events";
import { join } from "node:path";
import { nodeFetchPublic } from "@agentmail/outbound/node";
import { createLog } from "@agentmail/protocol";
import { serve } from "@hono/node-server";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { putAccount } from "../../apps/bridge/src/admin/accounts.ts";
import { announceGrants, findGrantee, grant } from "../../apps/bridge/src/admin/grants.ts";
import { pairBridge } from "../../apps/bridge/src/admin/pair.ts";
import { startBridge } from "../../apps/bridge/src/admin/run.ts";
import { readAuditLog } from "../../apps/bridge/src/store/audit-log.ts";
import { inThreadReader } from "../../packages/reader/src/reader.ts";
import { MAIL_TOOLSETS } from "../support/built-bridge.ts";
import { quickestDriver, scratchFolder } from "../support/databases.ts";
import { enrol } from "../support/passkey-holder.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";
import { useRelay } from "../support/test-relay.ts";
import { graphHost, imapHost } from "./mail-hosts.ts";

let written = 0;

/** `headers` add to the usual ones or replace them, and null takes one away. */
export function letter({
  subject = "A subject",
  body = "A body",
  from = "sender@example.net",
  headers = {},
} = {}) {
  const all = {
    From: from,
    To: "owner@mail.example",
    Subject: subject,
    Date: new Date().toUTCString(),
    "Message-ID": `<letter-${++written}@example.net>`,
    "Content-Type": "text/plain; charset=utf-8",
    ...headers,
  };
  const lines = Object.entries(all).flatMap(([name, value]) => (value === null ? [] : `${name}: ${value}`));
  return [...lines, "", body, ""].join("\r\n");
}

export function letterWithFiles(files, more = {}) {
  const parts = files.map(([name, type, content]) =>
    [
      `Content-Type: ${type}`,
      `Content-Disposition: attachment; filename="${name}"`,
      "Content-Transfer-Encoding: base64",
      "",
      Buffer.from(content).toString("base64").replace(/.{76}/g, "$&\r\n"),
    ].join("\r\n"),
  );
  const body = ["", `Content-Type: text/plain\r\n\r\n${more.body ?? "See attached."}`, ...parts].join(
    "\r\n--edge\r\n",
  );
  return letter({
    ...more,
    body: `${body}\r\n--edge--`,
    headers: { "Content-Type": "multipart/mixed; boundary=edge" },
  });
}

export async function pagesOf(agent, tool, args) {
  const pages = [await agent.ok(tool, args)];
  while (pages.at(-1).has_more)
    pages.push(await agent.ok(tool, { ...args, before: pages.at(-1).next_before }));
  return pages;
}

export const NOT_TAKEN = "The bridge is not connected";

/** On a busy machine a bridge may be late to take a call. Nothing was done then, so the call is repeated. */
export const repeating = (call) => async (name, args) => {
  for (let attempt = 1; ; attempt++) {
    const reply = await call(name, args);
    if (attempt === 20 || !reply.error?.message.startsWith(NOT_TAKEN)) return reply;
  }
};

export function patient(agent) {
  const call = repeating(agent.call);
  async function settled(name, args, wanted, unwanted) {
    const reply = await call(name, args);
    expect(reply[unwanted], reply.error?.message).toBeUndefined();
    return reply[wanted];
  }
  const ok = (name, args) => settled(name, args, "result", "error");
  return {
    ...agent,
    once: agent.call,
    call,
    ok,
    refused: (name, args) => settled(name, args, "error", "result"),
    subjects: async () =>
      (await ok("check_inbox", { limit: 50, unread_only: false })).messages
        .map(({ subject }) => subject)
        .reverse(),
  };
}

/** Call it inside a suite. `world.scene()` gives a test an account, an agent, a mail account and a running bridge. */
export function useBridges({ driver = quickestDriver(), weak = false, graph = false, env = {} } = {}) {
  const world = useRelay(driver, env);
  let server = null;

  beforeAll(async () => {
    world.host = await (graph ? graphHost() : imapHost(weak));
    world.dovecot = world.host.dovecot;
    /** A test may stand between the bridge and the relay. */
    world.intercept = (_operation, _json, forward) => forward();
    async function fetch(request) {
      const { pathname } = new URL(request.url);
      const json = await request.json();
      const headers = { authorization: request.headers.get("authorization") };
      const forward = (body = json) =>
        world.request(pathname, {
          method: "POST",
          headers,
          body: JSON.stringify(body),
          signal: request.signal,
        });
      return world.intercept(pathname.replace(/.*\//, ""), json, forward);
    }
    server = serve({ fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false });
    await once(server, "listening");
    world.url = `http://127.0.0.1:${server.address().port}`;
  });
  afterAll(async () => {
    server.closeAllConnections();
    server.close();
    await world.host.remove();
  });

  world.scene = async ({
    toolsets = MAIL_TOOLSETS,
    account: settings = {},
    before,
    outboundHosts = [],
    isDryRun = false,
  } = {}) => {
    const { host } = world;
    const person = await world.person("owner");
    const agent = patient(await person.agent("agent"));
    const owner = await enrol(person);
    const smtp = await startSmtpSink();
    const folder = scratchFolder();
    const logLines = [];
    let running = null;

    const scene = {
      ...{ person, owner, agent, smtp, folder, logLines },
      async pair() {
        const { code } = await scene.owner.change("POST", "/bridges", { name: "A laptop" });
        const protection = async () => ({ kind: "key_file", path: join(folder, "key") });
        return Object.assign(
          scene,
          await pairBridge({ folder, url: world.url, code, review: async () => {}, protection }),
        );
      },
      addAccount(user, more = {}) {
        const usual = {
          name: "The Owner",
          signature: null,
          watched: ["INBOX"],
          indexed: [],
          masked: false,
          region: null,
        };
        return putAccount(scene.profile, user.address, { ...host.settingsOf(user, smtp), ...usual, ...more });
      },
      async grant(grantee, wanted, account = scene.account, address = null) {
        grant(scene.profile, await findGrantee(scene.profile, grantee.handle), account, wanted, address);
        await announceGrants(scene.profile);
      },
      async start(clock = () => world.now) {
        const log = createLog((line) => logLines.push(line), clock);
        const parts = {
          reader: inThreadReader(),
          fetchPublic: nodeFetchPublic(outboundHosts),
          outboundHosts,
          isDryRun,
          clock,
          log,
        };
        running = await startBridge(scene.profile, parts);
        scene.bridge = running.bridge;
      },
      async stop() {
        await running?.stop();
        running = null;
      },
      /** Gives its row in the agent's inbox. */
      async receive(raw, user = scene.user) {
        const { cursor } = await agent.ok("wait_for_mail", { timeout_seconds: 0, after: "c1_0" });
        await host.deliver(user, raw);
        const { messages } = await agent.ok("wait_for_mail", { after: cursor });
        expect(messages).toHaveLength(1);
        return messages[0];
      },
      /** Both calls, with the owner's approval in between. */
      async approved(tool, args) {
        const { request_id } = await agent.ok(tool, args);
        await scene.owner.approve(request_id);
        return agent.call(tool, { request_id });
      },
      /** As the owner's own mail program sees it. */
      contents: (path, user = scene.user) => host.contents(user, path),
      /** All that went outward. */
      sent: () => host.sentBy(scene.user, smtp),
      subjectsIn: async (path) => (await scene.contents(path)).map(({ subject }) => subject),
      record: () =>
        readAuditLog(scene.profile.db, 500)
          .filter(({ actor }) => actor !== "owner")
          .map(({ action, outcome }) => `${action} ${outcome}`),
    };
    onTestFinished(async () => {
      await scene.stop();
      await smtp.stop();
      world.intercept = (_operation, _json, forward) => forward();
      expect(logLines.filter((line) => line.includes('"level":"error"'))).toEqual([]);
    });

    scene.user = host.addUser();
    await before?.(scene.user);
    await scene.pair();
    scene.account = await scene.addAccount(
      scene.user,
      typeof settings === "function" ? await settings(scene.user) : settings,
    );
    await scene.grant(agent, toolsets);
    await scene.start();
    return scene;
  };
  return world;
}
