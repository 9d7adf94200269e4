// A relay inside the test's process, on a real database, with a clock that the test moves.
import { randomBytes, randomUUID } from "node:crypto";
import { createKeyring, publishEpoch, wrapWithPassphrase } from "@agentmail/crypto";
import { wasmArgon2id } from "@agentmail/crypto/argon2-wasm";
import { noblePrimitives } from "@agentmail/crypto/noble";
import { nodePrimitives } from "@agentmail/crypto/node";
import { findInconsistencies, updateRetention } from "@agentmail/db";
import { nodeFetchPublic } from "@agentmail/outbound/node";
import { createLog, ERROR_CATALOGUE } from "@agentmail/protocol";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { createApp } from "../../apps/relay/src/app.ts";
import { issueLoginLink } from "../../apps/relay/src/identity/sign-in/login-links.ts";
import { dashboardFolder } from "../../apps/relay/src/node/dashboard-folder.ts";
import { openRelay } from "../../apps/relay/src/open-relay.ts";
import { createAgent } from "../../apps/relay/src/owner/agents/create-agent.ts";
import { readSettings } from "../../apps/relay/src/platform/settings.ts";
import { dumpRows, openTestDatabase, query } from "./databases.ts";
import { toolClient } from "./tool-client.ts";
import { visitorOf } from "./visitor.ts";

export const ADMIN_TOKEN = "an admin token for the tests";
export const ORIGIN = "http://localhost:7725";

let agentsMade = 0;

const derivedKeys = new Map();

/** The real Argon2id, run once for each input: tests unlock the same keys again and again. */
async function argon2id(password, salt, cost) {
  const input = JSON.stringify([[...password], [...salt], cost]);
  if (!derivedKeys.has(input)) derivedKeys.set(input, await wasmArgon2id(password, salt, cost));
  return derivedKeys.get(input).slice();
}

/** What the dashboard does in the browser. */
export async function makePassphraseKeys(relay, handle, passphrase) {
  const keyring = createKeyring(noblePrimitives);
  const wrappedKeyring = await wrapWithPassphrase(noblePrimitives, argon2id, passphrase, handle, keyring);
  return { keyring, epoch: publishEpoch({ handle, relay: relay.id }, keyring), wrappedKeyring };
}

/** Every reply's status is held to the contract too. */
const clientOverHttp = (request, agent) =>
  toolClient(agent, async (name, args) => {
    const response = await request(`/v1/tools/${name}`, {
      method: "POST",
      headers: { authorization: `Bearer ${agent.apiKey}` },
      body: JSON.stringify(args),
    });
    const text = await response.text();
    const { error } = JSON.parse(text);
    expect(response.status).toBe(error ? ERROR_CATALOGUE[error.code].status : 200);
    return text;
  });

/** Call it inside a suite. Each test ends with a check of the store, unless it sets `tampered`. */
export function useRelay(driver, env = {}, openDatabase = openTestDatabase) {
  const encryptionKey = randomBytes(32);
  const world = {
    now: Date.UTC(2030, 0, 15, 12),
    logLines: [],
    tampered: false,
    query: (statement) => query(world.db, statement),
    dump: () => dumpRows(world.db),

    /** Moves the clock as if the relay had run all along. A bare jump is a gap, after which nothing expires for a day. */
    async runFor(ms) {
      world.now += ms;
      await updateRetention(world.db, (state) => ({ state: { ...state, appliedAt: world.now } }));
    },

    /** Another relay on the same database. */
    async instance(overrides = {}, parts = {}) {
      const clock = () => world.now;
      const settings = readSettings({
        DAILY_SEND_LIMIT: "0",
        CALLS_PER_MINUTE: "0",
        LOOP_LIMIT: "0",
        LOG_REQUESTS: "none",
        ...env,
        ...overrides,
      });
      const relay = await openRelay({
        db: world.db,
        encryptionKeys: [settings.encryptionKey ?? encryptionKey, ...settings.previousEncryptionKeys],
        instanceId: randomUUID(),
        isEmbedded: driver === "pglite",
        processMetrics: () => "",
        settings: { ...settings, publicUrl: settings.publicUrl ?? ORIGIN },
        adminTokens: [ADMIN_TOKEN],
        primitives: nodePrimitives,
        argon2id,
        dashboard: dashboardFolder("dist/dashboard"),
        fetchPublic: nodeFetchPublic(settings.outboundHosts),
        onWebhookQueued() {},
        onOutboxQueued() {},
        clock,
        log: createLog((line) => world.logLines.push(line), clock),
        ...parts,
      });
      const app = createApp(relay);
      const request = (path, init, bindings) => app.request(`${ORIGIN}${path}`, init, bindings);
      const as = (agent) => clientOverHttp(request, agent);

      /** In an account of its own, unless one is named. */
      async function agent(name, { account, passphrase, ...order } = {}) {
        const handle = `${name}-${++agentsMade}`;
        const passphraseKeys = passphrase && (await makePassphraseKeys(relay, handle, passphrase));
        const made = await createAgent(relay, "admin", {
          handle,
          account: account ?? handle,
          passphraseKeys,
          ...order,
        });
        return as({ ...made, keyring: passphraseKeys?.keyring });
      }
      async function agents(...names) {
        const made = [];
        for (const name of names) made.push(await agent(name));
        return made;
      }

      /** Signed in by a link. With no name, the relay's owner. */
      async function person(name) {
        const account = name && `${name}-${++agentsMade}`;
        const visitor = visitorOf(request);
        const { url } = await issueLoginLink(relay, "admin", account, { create: true });
        await visitor.ok("POST", "/v1/sign-in/link", { token: new URL(url).hash.slice(1) });
        const { id, name: accountName } = (await visitor.ok("GET", "/v1/sign-in")).account;
        const ownAgent = (handle, order) => agent(handle, { account: accountName, ...order });
        return Object.assign(visitor, { id, name: accountName, agent: ownAgent });
      }
      return { relay, request, as, agent, agents, person, visitor: (options) => visitorOf(request, options) };
    },
  };

  beforeAll(async () => {
    world.connection = await openDatabase(driver);
    world.db = world.connection.db;
    Object.assign(world, await world.instance());
  });
  afterEach(async () => {
    if (!world.tampered) expect(await findInconsistencies(world.db)).toEqual([]);
    expect(world.logLines.splice(0).filter((line) => line.includes('"level":"error"'))).toEqual([]);
  });
  afterAll(() => world.connection.close());
  return world;
}
