// The folder was written by the first release. Never write it again: every later release has to open it as it is.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { listAccounts } from "../../apps/bridge/src/store/accounts.ts";
import { findPinned } from "../../apps/bridge/src/store/grants.ts";
import { storedPlaceholders } from "../../apps/bridge/src/store/placeholders.ts";
import { openIndex, openProfile } from "../../apps/bridge/src/store/profile.ts";
import { findRequest } from "../../apps/bridge/src/store/requests.ts";
import { searchIndex } from "../../apps/bridge/src/store/search-index.ts";
import { builtBridge } from "../support/built-bridge.ts";
import { scratchFolder } from "../support/databases.ts";

it("opens a bridge's folder in format version 1", async () => {
  const home = scratchFolder();
  const keyFile = join(home, "config", "bridges", "default", "key");
  const { folder, json } = builtBridge(home, { AGENTMAIL_KEY_FILE: keyFile });
  cpSync("test/fixtures/bridge-version-1", folder, { recursive: true });

  expect(await json(["status"])).toMatchObject({
    ...{ running: false, passkeys: 1, queued: 0, withheld: 1 },
    accounts: [{ address: "user1@mail.example", index: [{ folder: "INBOX", indexed: 2, remaining: 0 }] }],
    grants: [{ agent: "agent-1", toolsets: ["read", "send"] }],
  });
  expect((await json(["accounts", "list"])).accounts).toMatchObject([
    { name: "The Owner", masked: true, watched: ["INBOX"] },
  ]);
  expect((await json(["guard", "list"])).withheld).toMatchObject([{ part: "message", folder: "INBOX" }]);
  const { entries } = await json(["log"]);
  expect(entries.map(({ action }) => action)).toEqual(["pair", "put_account", "grant", "reply_mail"]);

  vi.stubEnv("AGENTMAIL_KEY_FILE", keyFile);
  onTestFinished(() => void vi.unstubAllEnvs());
  const profile = await openProfile(folder, async () => "");
  const [{ db }, index] = [profile, await openIndex(profile)];
  expect(listAccounts(db)[0].provider.settings.password).toMatch(/^[\da-f]{24}$/);
  expect(findPinned(db, "agent-1").signPub).toHaveLength(32);
  expect(storedPlaceholders(db, 1).valueOf("EMAIL", 1)).toBe("sender@example.net");
  expect(findRequest(db, entries.at(-1).detail.request)).toMatchObject({
    state: "held",
    plan: { mail: { subject: "Re: Quinces" } },
  });
  const [hit] = searchIndex(index, 1, undefined, { terms: ["crates"] }, 10);
  expect(hit.document().mail.subject).toBe("Quinces");
  for (const file of [db, index]) file.close();
});
