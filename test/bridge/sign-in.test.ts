// Signing in, and renewing, against the stand-ins for both identity services.
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { renewingCredential } from "../../apps/bridge/src/core/sign-in/credential.ts";
import { signIn } from "../../apps/bridge/src/core/sign-in/sign-in.ts";
import { BRIDGE_FORMAT } from "../../apps/bridge/src/store/format.ts";
import {
  listSignIns,
  saveSignIn,
  storedSignIn,
  unsavedSignIn,
} from "../../apps/bridge/src/store/sign-ins.ts";
import { openSqlite } from "../../apps/bridge/src/store/sqlite.ts";
import { scratchFolder } from "../support/databases.ts";
import { signInAt, startGoogle, startMicrosoft } from "../support/stand-ins/accounts.ts";

const USER = "owner@mail.example";
const DRIVE = "https://www.googleapis.com/auth/drive.file";
const SCOPES = { microsoft: ["User.Read", "Mail.Send"], google: ["https://mail.google.com/", DRIVE] };

/** Graph's account of whoever signed in. `people` overrules it by user. */
function mePart(standIn) {
  standIn.people = {};
  standIn.app.get("/v1.0/me", standIn.needs("User.Read"), (c) =>
    c.json(standIn.people[c.get("user")] ?? { mail: c.get("user"), userPrincipalName: c.get("user") }),
  );
}

let strays = [];
beforeEach(() => {
  const realFetch = fetch;
  strays = [];
  vi.stubGlobal("fetch", (url, init) => {
    if (/^(127\.0\.0\.1|localhost)$/.test(new URL(url).hostname)) return realFetch(url, init);
    strays.push(String(url));
    throw new Error("Only loopback may be asked.");
  });
});
afterEach(() => {
  vi.unstubAllGlobals();
  vi.useRealTimers();
  expect(strays).toEqual([]);
});

async function start(vendor, client = {}) {
  const standIn = await (vendor === "google" ? startGoogle() : startMicrosoft(mePart));
  onTestFinished(standIn.stop);
  const order = {
    ...{ kind: vendor, user: USER, scopes: SCOPES[vendor] },
    client: { ...standIn.client, loginUrl: standIn.url, apiUrl: standIn.url, ...client },
  };
  async function enterLate(code, answer) {
    await expect.poll(() => standIn.count(/token/), { interval: 10 }).toBeGreaterThan(0);
    standIn.enterCode(code, answer);
  }
  /** `browse` stands in for the user. */
  const attempt = (answer = {}, more = {}, browse = standIn.browse) =>
    new Promise((resolve, reject) => {
      const guide = {
        visit: (page) => browse(page, { user: USER, ...answer }).catch(reject),
        enterCode: (_url, code) => answer && enterLate(code, { user: USER, ...answer }).catch(reject),
      };
      signIn({ ...order, ...more }, guide).then(resolve, reject);
    });
  return { standIn, attempt };
}

describe.each([
  ["Microsoft in a browser", "microsoft", {}],
  ["Microsoft by device code", "microsoft", { byDeviceCode: true, tenant: "mail.example" }],
  ["Google", "google", {}],
])("signing in at %s", (_, vendor, client) => {
  it("asks for its scopes and no others, and gives tokens of that user", async () => {
    const { standIn, attempt } = await start(vendor, client);
    const { access, refreshToken } = await attempt();
    const own = vendor === "google" ? ["openid", "email"] : ["openid", "profile", "offline_access"];
    expect(standIn.asked.map((scopes) => scopes.toSorted())).toEqual([[...own, ...SCOPES[vendor]].sort()]);
    expect(standIn.holderOf(access.token).user).toBe(USER);
    expect(standIn.secrets()).toContain(refreshToken);
    expect(standIn.impatient).toEqual([]);
  });

  it.each([
    [{ user: "other@mail.example" }, `as other@mail.example, not as ${USER}`],
    [{ unticks: [SCOPES[vendor][1]] }, `not told to allow ${SCOPES[vendor][1]}`],
    [{ declines: true }, /access_denied|authorization_declined/],
  ])("refuses %o", async (answer, words) => {
    const { attempt } = await start(vendor, client);
    await expect(attempt(answer)).rejects.toThrow(words);
  });
});

describe.each(["microsoft", "google"])("the browser's way back from %s", (vendor) => {
  it("is open only to the right state, and is closed afterwards", async () => {
    const { standIn, attempt } = await start(vendor);
    let back = null;
    await attempt({}, {}, async (page, answer) => {
      back = await standIn.answerAt(page, answer);
      for (const query of ["?error=access_denied", `?state=guess&code=${back.searchParams.get("code")}`])
        expect((await fetch(back.origin + query)).status).toBe(400);
      await fetch(back);
    });
    await expect(fetch(back)).rejects.toThrow();
  });

  it("takes no code that was made for another challenge", async () => {
    const { standIn, attempt } = await start(vendor);
    const swapped = (page, answer) =>
      standIn.browse(page.replace(/code_challenge=[\w-]+/, `code_challenge=${"a".repeat(43)}`), answer);
    await expect(attempt({}, {}, swapped)).rejects.toThrow("invalid_grant");
  });
});

describe("Microsoft", () => {
  it("polls more slowly when told to", async () => {
    const { standIn, attempt } = await start("microsoft", { byDeviceCode: true });
    standIn.device.slowsDown = true;
    await attempt();
    expect([standIn.count(/token/), standIn.impatient]).toEqual([2, []]);
  });

  it("goes on polling after a lost request and an outage, while the owner enters the code", async () => {
    const { standIn, attempt } = await start("microsoft", { byDeviceCode: true });
    standIn.loseRequest(/token/);
    standIn.answerWith(/token/, () => new Response("", { status: 503, headers: { "retry-after": "0" } }));
    standIn.throttle(/token/, 0.3);
    expect(standIn.holderOf((await attempt()).access.token).user).toBe(USER);
    expect(standIn.impatient).toEqual([]);
  });

  // msal has its own table of Microsoft's hosts, which a loopback address never reaches.
  it.each([
    ["login.microsoftonline.com", "common"],
    ["login.microsoftonline.com", "consumers"],
    ["login.microsoftonline.com", "Mail.example"],
    ["login.microsoftonline.us", "organizations"],
    ["login.chinacloudapi.cn", "common"],
  ])("signs in and renews under the name %s, with the tenant %s", async (host, tenant) => {
    const loginUrl = `https://${host}`;
    for (const byDeviceCode of [false, true]) {
      const { standIn, attempt } = await start("microsoft", { loginUrl, tenant, byDeviceCode });
      const local = (url) => String(url).replace(loginUrl, standIn.url);
      const guarded = fetch;
      vi.stubGlobal("fetch", (url, init) => guarded(local(url), init));
      const signedIn = await attempt({}, {}, (page, answer) => standIn.browse(local(page), answer));
      const store = unsavedSignIn({ ...signedIn, access: undefined });
      expect(standIn.holderOf(await renewingCredential("microsoft", store, "").token()).user).toBe(USER);
    }
  });

  it("says that a code has expired, or that the app is unknown, without the ids for its support", async () => {
    const { standIn, attempt } = await start("microsoft", { byDeviceCode: true });
    standIn.device.expiresIn = 0;
    await expect(attempt(null)).rejects.toThrow("expired_token");
    const unknown = await start("microsoft", {
      byDeviceCode: true,
      id: "99991111-aaaa-2222-bbbb-3333cccc4444",
    });
    await expect(unknown.attempt()).rejects.toThrow(
      "AADSTS700016: No such application.). Nothing was changed.",
    );
  });

  it.each([
    [{ mail: "Owner@Mail.example", userPrincipalName: "u1@corp.example" }, true],
    [{ mail: null, userPrincipalName: USER }, true],
    [{ mail: "main@corp.example", proxyAddresses: ["SMTP:main@corp.example", `smtp:${USER}`] }, true],
    [{ mail: "main@corp.example", otherMails: [USER], proxyAddresses: [`SIP:${USER}`] }, false],
  ])("takes %j for the account's owner: %s", async (person, expected) => {
    const { standIn, attempt } = await start("microsoft");
    standIn.people.u1 = person;
    expect(await attempt({ user: "u1" }).then(Boolean, ({ message }) => !message.includes("not as"))).toBe(
      expected,
    );
  });

  it("asks for IMAP under Outlook's address, and knows the user without Graph", async () => {
    const { standIn, attempt } = await start("microsoft");
    const order = { kind: "microsoft-imap", scopes: ["IMAP.AccessAsUser.All"] };
    expect(standIn.mailUserOf((await attempt({}, order)).access.token, /^IMAP/)).toBe(USER);
    await expect(attempt({ user: "other@mail.example" }, order)).rejects.toThrow("not as");
    expect(standIn.count(/v1\.0/)).toBe(0);
  });
});

describe("Google", () => {
  it("knows Gmail's spellings of one address, and takes no unverified one", async () => {
    const { standIn, attempt } = await start("google");
    await attempt({ user: "a.b@gmail.com" }, { user: "AB+agents@googlemail.com" });
    await expect(attempt({ user: "o.wner@mail.example" })).rejects.toThrow("not as");
    standIn.unverified.add(USER);
    await expect(attempt()).rejects.toThrow("without a verified address");
  });

  it("says that the secret is wrong", async () => {
    const { attempt } = await start("google", { secret: "an old one" });
    await expect(attempt()).rejects.toThrow("invalid_client");
  });

  it("sends nothing to a token endpoint without TLS", async () => {
    const { standIn, attempt } = await start("google");
    const metadata = await (await fetch(`${standIn.url}/.well-known/openid-configuration`)).json();
    const token_endpoint = `${standIn.url.replace("127.0.0.1", "localhost")}/token`;
    standIn.answerWith(/well-known/, () => Response.json({ ...metadata, token_endpoint }));
    await expect(attempt()).rejects.toThrow("without TLS");
    expect(standIn.count(/POST/)).toBe(0);
  });
});

describe.each(["microsoft", "google"])("a stored sign-in at %s", (vendor) => {
  async function stored() {
    const { standIn } = await start(vendor);
    const path = join(scratchFolder(), "bridge.db");
    /** As another process would, it opens the file for itself. */
    async function open() {
      const db = await openSqlite(path, new Uint8Array(32), BRIDGE_FORMAT);
      onTestFinished(db.close);
      return { db, ...renewingCredential(vendor, storedSignIn(db, 1, vendor), "the repair") };
    }
    const { db } = await open();
    db.run("insert into accounts values (1, ?, '{}')", USER);
    const signInAnew = () => saveSignIn(db, 1, signInAt(standIn, USER, SCOPES[vendor]));
    signInAnew();
    return { standIn, db, open, signInAnew, credential: await open() };
  }
  function later(minutes) {
    const now = Date.now();
    vi.useFakeTimers({ toFake: ["Date"], now: now + minutes * 60_000, shouldAdvanceTime: true });
  }

  it("is renewed once by two processes, and again before its token ends or when that is refused", async () => {
    const { standIn, open, credential } = await stored();
    const other = await open();
    const tokens = await Promise.all([credential, other, credential, other].map(({ token }) => token()));
    expect([new Set(tokens).size, standIn.renewals]).toEqual([1, 1]);
    later(56);
    const second = await other.token();
    credential.discard(tokens[0]);
    expect([await credential.token(), standIn.renewals]).toEqual([second, 2]);
    credential.discard(second);
    expect(standIn.holderOf(await (await open()).token()).user).toBe(USER);
    expect(standIn.renewals).toBe(3);
  });

  it("is taken over from a process that died while renewing", async () => {
    const { standIn, db, credential } = await stored();
    storedSignIn(db, 1, vendor).change(() => ({ renewingUntil: Date.now() + 100 }));
    expect(standIn.holderOf(await credential.token()).user).toBe(USER);
  });

  it.each([
    ["a turn", (until) => ({ renewingUntil: until })],
    ["throttling", (until) => ({ busyUntil: until })],
    ["a refusal", (until) => ({ refusal: { reason: "blocked", until } })],
  ])("is not held up by %s from when the clock was a year ahead", async (_, stamped) => {
    const { standIn, db, credential } = await stored();
    storedSignIn(db, 1, vendor).change(() => stamped(Date.now() + 365 * 86_400_000));
    expect(standIn.holderOf(await credential.token()).user).toBe(USER);
  });

  it.each([[undefined], [[SCOPES[vendor][1]]]])(
    "names its repair once %j is revoked, and asks again only after an hour",
    async (scopes) => {
      const { standIn, open, credential } = await stored();
      standIn.revoke(USER, scopes);
      const fault = { fault: "sign_in", message: expect.stringMatching(/Repair it with: the repair$/) };
      for (const { token } of [credential, credential, await open()])
        await expect(token()).rejects.toMatchObject(fault);
      expect(standIn.renewals).toBe(1);
      later(61);
      await expect(credential.token()).rejects.toMatchObject(fault);
      expect(standIn.renewals).toBe(2);
    },
  );

  it("waits out throttling, refuses a long wait at once, and takes no outage for a revocation", async () => {
    const { standIn, credential } = await stored();
    standIn.loseRequest(/POST/);
    await expect(credential.token()).rejects.toMatchObject({ fault: "connection" });
    standIn.answerWith(/POST/, () => Response.json({ error: "internal_failure" }, { status: 400 }));
    standIn.throttle(/POST/, 0.2);
    credential.discard(await credential.token());
    standIn.throttle(/POST/, 600);
    for (const _ of [1, 2]) await expect(credential.token()).rejects.toMatchObject({ fault: "connection" });
    expect(standIn.impatient).toEqual([]);
  });

  it("saves a renewal that is under way at closing, but never over a newer sign-in", async () => {
    const { standIn, db, open, signInAnew, credential } = await stored();
    const renewing = credential.token();
    await credential.close();
    expect(listSignIns(db, 1)[0].access?.token).toBe(await renewing);

    const old = await open();
    old.discard(await renewing);
    standIn.answerWith(/POST/, () => {
      signInAnew();
      return Response.json({ error: "invalid_grant" }, { status: 400 });
    });
    await expect(old.token()).rejects.toThrow("no longer in use");
    expect(standIn.holderOf(await (await open()).token()).user).toBe(USER);
  });
});
