import { toUtf8 } from "@agentmail/crypto";
import { nodeFetchPublic } from "@agentmail/outbound/node";
import { DAY, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import {
  introduced,
  member,
  statusesOf,
  useFederation,
  withContacts,
} from "../../../../../test/support/federation.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { diagnosePeer } from "../../operator/peer-doctor.ts";
import { publicDomainOf } from "../../platform/public-domain.ts";
import { readSettings } from "../../platform/settings.ts";
import { fetchDocument, fetchFrom } from "./discovery.ts";

const PEERS = "globex.example=http://10.0.0.7:7725";

it.each([
  [{}, "https://acme.onrender.com", "acme.onrender.com"],
  [{ RELAY_DOMAIN: "acme.example" }, "https://mail.example.com:8443", "acme.example"],
  [{ RELAY_DOMAIN: "acme.example", FEDERATION_PEERS: PEERS }, "http://localhost:7725", "acme.example"],
  [{ RELAY_DOMAIN: "acme.example" }, "http://localhost:7725", /not a public https address/],
  [{ FEDERATION_PEERS: PEERS }, "http://10.0.0.8:7725", /RELAY_DOMAIN/],
  [{}, "https://mail.example.com:8443", /RELAY_DOMAIN/],
  [{ FEDERATION: "off" }, "https://acme.onrender.com", /FEDERATION is off/],
])("a relay with %j at %s takes part as %s", (env, url, expected) => {
  const place =
    typeof expected === "string" ? { domain: expected } : { obstacle: expect.stringMatching(expected) };
  expect(publicDomainOf(readSettings(env), url)).toEqual(place);
});

it.each([
  "globex.example",
  "globex=http://10.0.0.7",
  "globex.example=http://10.0.0.7/relay",
  `${PEERS},${PEERS}`,
])("refuses FEDERATION_PEERS=%s", (FEDERATION_PEERS) =>
  expect(() => readSettings({ FEDERATION_PEERS })).toThrow("FEDERATION_PEERS"),
);

it("reaches a private address only by a fixed route, whatever a document or OUTBOUND_HOSTS says", async () => {
  const receiver = await startReceiver();
  const { origin } = new URL(receiver.url);
  const relay = {
    settings: readSettings({ FEDERATION_PEERS: `fixed.example = ${origin}` }),
    fetchPublic: nodeFetchPublic(["127.0.0.1"]),
  };
  const get = (domain) =>
    fetchFrom(relay, { domain, url: origin }, "/", { method: "GET", headers: {}, largestBytes: 10 });
  await expect(get("other.example")).rejects.toMatchObject({ trouble: "not_allowed" });
  expect(receiver.connections).toBe(0);
  await get("fixed.example");
  expect(receiver.connections).toBe(1);
});

describe("a domain's relay", () => {
  const net = useFederation(quickestDriver(), 3);
  const documentOf = async (world) => (await world.request("/.well-known/agentmail")).json();
  const serving = (host, document, status = 200) => {
    net.intercept = (call, pass) =>
      call.url.host === host && call.operation === "agentmail"
        ? { status, headers: {}, body: toUtf8(JSON.stringify(document)) }
        : pass();
  };
  const verdictsOn = async (domain) =>
    (await diagnosePeer(net.acme.relay, domain)).map(
      ({ check, status, message }) => `${check} ${status}: ${message}`,
    );

  it("is found only by a sound document of that very domain", async () => {
    const good = await documentOf(net.globex);
    const [{ key }] = (await documentOf(net.acme)).keys;
    for (const [document, trouble, status] of [
      [good, "no_document", 301],
      ["<html>", "bad_document"],
      [{ ...good, version: 2 }, "other_version"],
      [{ ...good, domain: "initech.example" }, "bad_document"],
      [{ ...good, keys: [...good.keys, { key, succession: null }] }, "bad_document"],
      [{ ...good, url: "https://10.0.0.7" }, "not_allowed"],
    ]) {
      serving("globex.example", document, status);
      await expect(fetchDocument(net.acme.relay, "globex.example")).rejects.toMatchObject({ trouble });
    }
  });

  it("is examined by the doctor in both directions", async () => {
    const passed = ["this relay", "discovery", "outbound", "clocks", "inbound"].map((check) =>
      expect.stringContaining(`${check} ok`),
    );
    serving("acme.example", {}, 404);
    expect((await verdictsOn("globex.example")).at(-1)).toMatch(
      /inbound failed: Seen from globex.example: .*acme.example publishes nothing/,
    );
    net.intercept = undefined;
    await net.pass(MINUTE);
    expect(await verdictsOn("bob@globex.example")).toEqual(passed);
    net.intercept = (call, pass) =>
      call.from === "globex.example" && call.operation === "ping"
        ? { status: 502, headers: {}, body: new Uint8Array() }
        : pass();
    expect((await verdictsOn("globex.example")).at(-1)).toMatch(/inbound failed.*no firewall/);
    net.intercept = undefined;
    for (const [ahead, verdict] of [
      [2, /clocks warning: .*120 seconds/],
      [6, /clocks failed.*synchronised/],
    ]) {
      net.globex.now = net.acme.now + ahead * MINUTE;
      expect((await verdictsOn("globex.example")).join()).toMatch(verdict);
    }
    net.globex.now = net.acme.now;
    expect((await verdictsOn("nowhere.example")).at(-1)).toMatch(/discovery failed/);
  });

  it("may live elsewhere than its domain, and rotates its key by signed succession", async () => {
    const hosted = await net.start(net.globex, "globex.example", {
      PUBLIC_URL: "https://relay.example.net",
      ALLOWED_HOSTS: "",
    });
    net.hosts.set("relay.example.net", hosted.request);
    const { alice, bob } = await introduced(net);
    expect(net.sent("look_up").map(({ url }) => url.host)).toContain("relay.example.net");
    await (await net.globex.person()).ok("POST", "/relay/federation/rotate-key");
    await net.pass(MINUTE);
    const [there, back] = [await alice.send(bob.address), await bob.send(alice.address)];
    await net.flush();
    await net.pass(MINUTE);
    expect([await statusesOf(alice, there.id), await alice.unreadIds()]).toEqual([["stored"], [back.id]]);

    // As after a restore from before the rotation, or a theft of the old key together with the domain.
    await net.globex.query(sql`delete from agentmail.federation`);
    await net.pass(MINUTE);
    const doubtful = await bob.send(alice.address);
    await net.pass(MINUTE);
    expect(await alice.unreadIds()).toEqual([back.id]);
    const owner = await net.acme.person();
    const [peer] = (await owner.ok("GET", "/relay/peers?query=globex")).items;
    expect(peer.last_error.code).toBe("keys_changed");
    await owner.ok("POST", `/relay/peers/${peer.id}/trust`);
    await net.flush();
    expect(await alice.unreadIds()).toEqual([doubtful.id, back.id]);
  });

  it("counts nothing as delivered on an answer that it has not signed", async () => {
    const { alice, bob } = await introduced(net);
    const earlier = [];
    net.intercept = async (call, pass) => {
      if (call.operation !== "deliver") return pass();
      earlier[0] ??= await pass();
      return earlier[0];
    };
    await alice.send(bob.address);
    await net.flush();
    const { id } = await alice.send(bob.address);
    await net.flush();
    expect((await alice.ok("get_sent")).messages[0]).toMatchObject({
      id,
      recipients: [{ status: "queued", reason: expect.stringContaining("not signed") }],
    });
  });

  it("is a new relay when the domain changes hands, and inherits no contact", async () => {
    const { alice, bob } = await introduced(net);
    await alice.add("@globex.example");
    const old = await bob.send(alice.address);
    await net.flush();
    const heir = await net.start(net.initech, "globex.example");
    const person = await heir.person("heir");
    const { api_key } = await person.ok("POST", "/agents", { handle: bob.handle });
    const impostor = withContacts(person, heir.as({ handle: bob.handle, apiKey: api_key }));
    await net.pass(MINUTE);
    await impostor.add(alice);
    const posing = await impostor.send(alice.address);
    heir.work();
    await net.flush();
    expect(await statusesOf(impostor, posing.id)).toEqual(["awaiting_acceptance"]);
    expect((await alice.trySend(bob.address)).error).toMatchObject({
      code: "KEY_CHANGED",
      message: expect.stringContaining("another relay"),
    });
    const late = await bob.send(alice.address);
    await net.pass(DAY);
    expect([await statusesOf(bob, late.id), await alice.unreadIds()]).toEqual([["queued"], [old.id]]);

    await alice.add(bob);
    const { id } = await alice.send(bob.address);
    await net.flush();
    expect(await impostor.unreadIds()).toEqual([id]);
    expect((await alice.ok("read_message", { id: old.id })).signature_valid).toBe(true);
  });

  it("says why it takes no part", async () => {
    const island = await net.acme.instance();
    const alice = await member(island, "alice");
    const refusal = await alice.person.refused("POST", alice.path, {
      address: "bob@globex.example",
      contact: true,
    });
    expect(refusal.message).toContain("not a public https address");
    expect([
      (await island.request("/.well-known/agentmail")).status,
      (await alice.ok("whois")).public_address,
    ]).toEqual([404, null]);
  });
});
