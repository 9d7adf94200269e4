// A bridge with a price list, a scripted drafter, and a customer to whom its owner has written before.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "@agentmail/protocol";
import { expect } from "vitest";
import { addRule, askToStart, ruleNamed } from "../../apps/bridge/src/admin/rules.ts";
import { registerKnowledge } from "../../apps/bridge/src/knowledge/registry.ts";
import { recentReplies } from "../../apps/bridge/src/store/replies.ts";
import { findRequest } from "../../apps/bridge/src/store/requests.ts";
import { inThreadReader } from "../../packages/reader/src/reader.ts";
import { scratchFolder } from "../support/databases.ts";
import { xlsx } from "../support/sample-files.ts";
import { letter } from "./world.ts";

export const CUSTOMER = "customer@example.net";
const DRAFTER = join(import.meta.dirname, "../support/scripted-drafter.mjs");

const cell = (at, text) => `<c r="${at}" t="inlineStr"><is><t>${text}</t></is></c>`;
export const PRICES = xlsx(
  `<sheetData><row r="1">${cell("A1", "Price list")}</row><row r="2">${cell("A2", "Item")}${cell("B2", "Price")}</row>
  <row r="3">${cell("A3", "Hinge-7")}<c r="B3" s="1"><v>12.5</v></c></row>
  <row r="4">${cell("A4", "Latch-2")}<c r="B4" s="1"><v>3.9</v></c></row></sheetData>`,
  { styles: '<cellXfs><xf numFmtId="0"/><xf numFmtId="2"/></cellXfs>' },
);

export const read = (raw) => inThreadReader().mail(Buffer.from(raw), true);

export function scriptedDrafter() {
  const folder = scratchFolder();
  const path = join(folder, "runs");
  return {
    folder,
    command: [process.execPath, DRAFTER, folder],
    script: (script) => writeFileSync(join(folder, "script"), JSON.stringify(script)),
    release: () => writeFileSync(join(folder, "go"), ""),
    runs: () =>
      existsSync(path)
        ? readFileSync(path, "utf8")
            .split("\n")
            .slice(0, -1)
            .map((line) => JSON.parse(line))
        : [],
  };
}

export async function ruleScene(world, { account, ...more } = {}) {
  // Dovecot takes no arrival time that lies ahead, and the tests move the clock on by weeks.
  if (world.dovecot && world.now > Date.now()) world.now = Date.now() - 365 * DAY;
  const scene = await world.scene({ account: { signature: "The Workshop", ...account }, ...more });
  const { host } = world;
  const { profile, user, owner, person } = scene;
  const isGraph = Boolean(host.microsoft);
  const asOwner = { ...profile, clock: () => world.now };
  const files = scratchFolder();
  writeFileSync(join(files, "prices.xlsx"), PRICES);
  writeFileSync(join(files, "margins.txt"), "Secret-9 costs 1.00 to make.");
  await registerKnowledge(profile.db, scene.account, [
    join(files, "prices.xlsx"),
    join(files, "margins.txt"),
  ]);
  const drafter = scriptedDrafter();
  const matches = () => recentReplies(profile.db, 500).reverse();
  /** The bridge's rests are in real time, and the tests move the clock. */
  const until = (look) =>
    expect.poll(
      () => {
        scene.bridge.wakeRequestLoops();
        return look();
      },
      { interval: 100 },
    );

  const isSettled = (match) =>
    match?.state === "waiting"
      ? findRequest(profile.db, match.request).state === "held"
      : ![undefined, "queued", "drafted"].includes(match?.state);

  const additions = {
    ...{ asOwner, drafter, files, matches, until },
    state: (name = "quotes") => ruleNamed(asOwner, name).rule.state,
    pending: async () => (await person.ok("GET", "/approvals")).pending,
    detail: (id) => person.ok("GET", `/approvals/${id}`),
    news: async () =>
      (await person.ok("GET", "/notices")).notices.map(({ rule, news }) => `${rule} ${news}`).sort(),
    wroteTo: (address, headers = {}) =>
      host.deliver(
        user,
        letter({ from: user.address, subject: "Our offer", headers: { To: address, ...headers } }),
        isGraph ? "Sent Items" : "Sent",
      ),
    add: (wish = {}, name = "quotes") =>
      addRule(asOwner, name, scene.account, {
        ...{ senders: ["@example.net"], files: ["prices.xlsx"], command: drafter.command },
        ...(!isGraph && { authservIds: ["mx.mail.example"] }),
        ...wish,
      }),
    async begin(name = "quotes") {
      await owner.approve((await askToStart(asOwner, name)).id);
      await until(() => ruleNamed(asOwner, name).consent).toBeUndefined();
      expect(scene.state(name)).toBe("active");
    },
    async rule(wish, name) {
      await scene.add(wish, name);
      await scene.begin(name);
    },
    /** The provider's own line on a message from that domain. */
    verdict: (result = "pass", domain = "example.net") =>
      `${isGraph ? "" : "mx.mail.example; "}spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=${domain}; dmarc=${result} action=none header.from=${domain}`,
    request: ({ from = CUSTOMER, item = "Hinge-7", headers, ...rest } = {}) =>
      letter({
        ...{ from, subject: "A quote", body: `Please send a quote for ${item}.`, ...rest },
        headers: { "Authentication-Results": scene.verdict("pass", from.replace(/.*@|>/g, "")), ...headers },
      }),
    arrive: (raw, folder = "INBOX", more = {}) =>
      host.deliver(user, raw, folder, { receivedAt: new Date(world.now), ...more }),
    /** Gives the match once it is sent, skipped, or before the owner. */
    async outcome(raw = scene.request(), ...where) {
      const at = matches().length;
      await scene.arrive(raw, ...where);
      return scene.settled(at);
    },
    async settled(at) {
      await until(() => isSettled(matches()[at])).toBe(true);
      return matches()[at];
    },
  };
  await additions.wroteTo(CUSTOMER);
  return Object.assign(scene, additions);
}
