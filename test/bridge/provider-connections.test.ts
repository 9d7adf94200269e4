// Signing in, TLS, the pool and watching.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { selfSignedFor } from "../support/certificate.ts";
import { findDovecot } from "../support/dovecot.ts";
import {
  loopback,
  providerAt,
  proxiedAccount,
  serveForTest,
  startProxy,
  useDovecot,
  without,
} from "./provider-fixtures.ts";
import { collect, failureOf, faultOf, follow, listed, mail, subjects } from "./provider-suite.ts";

const SIGN_IN = /^(AUTHENTICATE|LOGIN)/;
const never = () => new Promise(() => {});

async function expectFailure(call, fault, words) {
  const error = await failureOf(call);
  expect([error.fault, error.message]).toEqual([fault, expect.stringContaining(words)]);
}

describe.skipIf(!findDovecot())("IMAP connections on Dovecot", () => {
  const dovecot = useDovecot({ tls: true });

  describe.each(["tls", "starttls"])("with %s", (security) => {
    function secured(more, host = "localhost") {
      const user = dovecot.addUser();
      const port = security === "tls" ? dovecot.tlsPort : dovecot.port;
      return providerAt(port, user, { imap: loopback(port, user, { host, security }), ...more });
    }

    test("a trusted certificate works", async () => {
      const provider = secured({ ca: dovecot.ca });
      expect(subjects([await provider.saveDraft(mail("one"))])).toEqual(["one"]);
    });

    test("an unknown certificate, or one for another host, does not", async () => {
      await expectFailure(secured({}).check(), "tls", "can't be trusted");
      await expectFailure(
        secured({ ca: (await selfSignedFor("localhost")).cert }).check(),
        "tls",
        "can't be trusted",
      );
      await expectFailure(secured({ ca: dovecot.ca }, "127.0.0.1").check(), "tls", "can't be trusted");
    });
  });

  test.each([
    ["hidden", { rewrite: without("STARTTLS") }],
    ["refused", { onCommand: (command, link) => command === "STARTTLS" && link.answer("NO Not today") }],
  ])("no password is sent when STARTTLS is %s", async (_, bending) => {
    const user = dovecot.addUser();
    const proxy = await startProxy(dovecot.port, bending);
    const imap = loopback(proxy.port, user, { security: "starttls" });
    await expectFailure(providerAt(proxy.port, user, { imap }).check(), "tls", "STARTTLS");
    expect(proxy.count(SIGN_IN)).toBe(0);
  });

  test("a port without TLS, a closed one, a mute one and a rude one are told apart", async () => {
    const user = dovecot.addUser();
    const imap = loopback(dovecot.port, user, { security: "tls" });
    await expectFailure(providerAt(0, user, { imap }).check(), "tls", "does not speak TLS");
    const mute = await serveForTest(() => {});
    await expectFailure(
      providerAt(mute.port, user, { timing: { connect: 100 } }).check(),
      "connection",
      "in time",
    );
    const rude = await serveForTest((socket) => socket.end("* BYE Down for maintenance\r\n"));
    await expectFailure(providerAt(rude.port, user).check(), "connection", "maintenance");
    await dovecot.stop();
    await expectFailure(providerAt(dovecot.port, user).check(), "connection", "refused the connection");
  });

  describe("signing in", () => {
    test("waits for the first call", async () => {
      const { provider, proxy } = await proxiedAccount(dovecot);
      await providerAt(dovecot.port, dovecot.addUser()).check();
      expect(proxy.sockets.size).toBe(0);
      for (let call = 0; call < 3; call++) await provider.folders();
      expect(proxy.count(SIGN_IN)).toBe(1);
    });

    test("with a wrong password is tried once, then after pauses that double, which a clock that is set back ends", async () => {
      vi.useFakeTimers({ toFake: ["Date"] });
      onTestFinished(() => void vi.useRealTimers());
      const { provider, proxy } = await proxiedAccount(dovecot);
      proxy.onCommand = (command, link) =>
        SIGN_IN.test(command) && link.answer("NO [AUTHENTICATIONFAILED] No");
      const attempts = [];
      for (const seconds of [0, 59, 2, 61, 60, -86_400]) {
        vi.setSystemTime(Date.now() + seconds * 1000);
        const faults = await Promise.all(Array.from({ length: 5 }, () => faultOf(provider.folders())));
        expect(new Set(faults)).toEqual(new Set(["sign_in"]));
        attempts.push(proxy.count(SIGN_IN));
      }
      expect(attempts).toEqual([1, 1, 2, 2, 3, 4]);
    });

    test.each([
      ["NO [ALERT] Too many simultaneous connections. (Failure)", "connection"],
      ["NO [UNAVAILABLE] Backend is down", "connection"],
      ["NO Temporary failure", "connection"],
      ["NO [ALERT] Application-specific password required", "sign_in"],
      ["NO LOGIN failed.", "sign_in"],
    ])("that meets %s is a fault of %s", async (answer, fault) => {
      const onCommand = (command, link) => SIGN_IN.test(command) && link.answer(answer);
      expect(await faultOf((await proxiedAccount(dovecot, { onCommand })).provider.check())).toBe(fault);
    });

    test("never shows a password that the server repeats", async () => {
      const { provider, proxy, user } = await proxiedAccount(dovecot);
      proxy.onCommand = (command, link) =>
        SIGN_IN.test(command) && link.answer(`NO Not ${user.password} again`);
      await expectFailure(provider.check(), "sign_in", "Not *** again");
    });
  });

  describe("at the server's limit of ten connections", () => {
    async function occupy(user, count) {
      const clients = [];
      while (clients.length < count) clients.push(await dovecot.client(user));
      onTestFinished(() => clients.forEach((client) => void client.close()));
      return clients;
    }

    test("the fault is not the password's, and passes at once", async () => {
      const { provider, user } = await proxiedAccount(dovecot);
      const [first] = await occupy(user, 10);
      await expectFailure(provider.check(), "connection", "too many connections");
      await first.logout();
      await expect.poll(() => provider.hasOwnSyntax()).toBe(false);
    });

    test("calls share the one that is left, and a watcher polls on it", async () => {
      const { provider, user } = await proxiedAccount(dovecot);
      await occupy(user, 9);
      expect(await Promise.all(Array.from({ length: 6 }, () => listed(provider)))).toHaveLength(6);
      const follower = await follow(provider, "Drafts");
      await provider.saveDraft(mail("one"));
      await expect.poll(() => follower.seen).toEqual(["one"]);
      expect(follower.troubles).toEqual([]);
    });

    test("a watcher gives up the last one to a call", async () => {
      const { provider, proxy, user } = await proxiedAccount(dovecot);
      await occupy(user, 9);
      const onChange = vi.fn();
      provider.watch("Drafts", { onChange, onTrouble() {} }, new AbortController().signal);
      await expect.poll(() => proxy.count(/^IDLE/)).toBe(1);
      await provider.saveDraft(mail("one"));
      await expect.poll(() => onChange.mock.calls.length).toBeGreaterThan(1);
    });
  });

  describe("the pool", () => {
    test("serves a live call while background work hangs, on three connections at most", async () => {
      const { provider, proxy, user } = await proxiedAccount(dovecot);
      await dovecot.fill(user, 60, (index) => mail(String(index)));
      const { messages } = await provider.additions("INBOX", null, 200);
      proxy.onCommand = (command) => /BODY.PEEK\[\]/.test(command) && never();
      const background = Array.from({ length: 5 }, () => faultOf(collect(provider.fetch(messages, 999))));
      await expect.poll(() => proxy.count(/BODY.PEEK\[\]/)).toBe(2);
      expect(await Promise.all(Array.from({ length: 8 }, () => listed(provider)))).toHaveLength(8);
      expect(proxy.count(SIGN_IN)).toBe(3);
      await provider.close();
      expect(await Promise.all(background)).toEqual(Array(5).fill("connection"));
      await expect.poll(() => proxy.sockets.size).toBe(0);
    });

    test("closes connections that rest", async () => {
      const { provider, proxy } = await proxiedAccount(dovecot, { timing: { restBeforeClose: 20 } });
      await provider.check();
      await expect.poll(() => proxy.sockets.size).toBe(0);
      expect(await listed(provider)).toEqual([]);
    });

    test("tries a read once more on a new connection, and only once", async () => {
      const { provider, proxy } = await proxiedAccount(dovecot);
      let cuts = 1;
      proxy.onCommand = (command, link) => /^EXAMINE/.test(command) && cuts-- > 0 && link.cut();
      expect(await listed(provider)).toEqual([]);
      cuts = 9;
      await expectFailure(listed(provider), "connection", "was lost");
      expect(proxy.count(/^EXAMINE/)).toBe(4);
    });

    test("finds out a connection that died at rest, before trusting it with a change", async () => {
      const { provider, proxy } = await proxiedAccount(dovecot, {
        timing: { restBeforeProbe: 0, probe: 40 },
      });
      await provider.check();
      proxy.onCommand = (command) => command === "NOOP" && never();
      expect(subjects([await provider.saveDraft(mail("one"))])).toEqual(["one"]);
      expect(proxy.count(SIGN_IN)).toBe(2);
    });

    test("gives up on a server that falls silent", async () => {
      const onCommand = (command) => /^LIST "" "\*"/.test(command) && never();
      const { provider } = await proxiedAccount(dovecot, { onCommand, timing: { silence: 200 } });
      await expectFailure(provider.folders(), "connection", "stopped answering");
    });
  });

  describe("watching", () => {
    test("idles on three folders and polls the rest, and hangs up when told", async () => {
      const { provider, proxy, deliver } = await proxiedAccount(dovecot);
      const paths = ["INBOX", "Sent", "Drafts", "Trash", "Junk", "Archive"];
      const followers = [];
      for (const path of paths) followers.push(await follow(provider, path));
      for (const path of paths) await deliver(mail(path), path);
      await expect.poll(() => followers.flatMap(({ seen }) => seen)).toEqual(paths);
      expect(proxy.count(/^IDLE/)).toBe(3);
      const open = proxy.sockets.size;
      expect(open).toBeLessThanOrEqual(6);
      for (const follower of followers) follower.stop();
      await expect.poll(() => proxy.sockets.size).toBeLessThanOrEqual(3);
    });

    test.each([
      ["not offered", { rewrite: without("IDLE") }],
      ["refused", { onCommand: (command, link) => command === "IDLE" && link.answer("BAD Unknown") }],
      [
        "mute about new mail",
        {
          rewrite: (text) => (/^\* \d+ EXISTS/.test(text) && !/ OK /.test(text) ? "" : text),
          timing: { renewIdle: 50 },
        },
      ],
    ])("works where IDLE is %s", async (_, settings) => {
      const { provider, deliver } = await proxiedAccount(dovecot, settings);
      const follower = await follow(provider);
      await deliver(mail("one"));
      await expect.poll(() => follower.seen).toEqual(["one"]);
      expect(follower.troubles).toEqual([]);
    });

    test("notices a connection that died in silence, and catches up", async () => {
      const { provider, proxy, deliver } = await proxiedAccount(dovecot, {
        timing: { renewIdle: 50, probe: 300 },
      });
      proxy.onCommand = (command) => command === "IDLE" && proxy.count(/^IDLE/) === 1 && never();
      const follower = await follow(provider);
      await deliver(mail("one"));
      await expect.poll(() => follower.troubles[0]?.message).toContain("stopped answering");
      await expect.poll(() => follower.seen).toEqual(["one"]);
    });

    test("outlives a watcher that throws, and does not hammer a changed password", async () => {
      const { provider, proxy } = await proxiedAccount(dovecot);
      const faults = [];
      const watcher = {
        onChange: () => Promise.reject(new Error("Careless")),
        onTrouble({ fault }) {
          faults.push(fault);
          throw new Error("Careless");
        },
      };
      provider.watch("INBOX", watcher, new AbortController().signal);
      await expect.poll(() => proxy.count(/^IDLE/)).toBe(1);
      proxy.onCommand = (command, link) =>
        SIGN_IN.test(command) && link.answer("NO [AUTHENTICATIONFAILED] No");
      proxy.cutAll();
      await expect.poll(() => faults.slice(0, 4)).toEqual(["connection", "sign_in", "sign_in", "sign_in"]);
      expect(proxy.count(SIGN_IN)).toBe(2);
    });
  });
});
