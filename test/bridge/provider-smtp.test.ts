import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { selfSignedFor } from "../support/certificate.ts";
import { findDovecot, startDovecot } from "../support/dovecot.ts";
import { eachLine, loopback, providerAt, serveForTest, sinkForTest } from "./provider-fixtures.ts";
import { failureOf, faultOf, mail } from "./provider-suite.ts";

const USER = { address: "owner@mail.example", user: "owner", password: "right" };
const ENVELOPE = { from: USER.address, to: ["a@x.example"] };

/** Its IMAP side is never used. */
const senderAt = (port, server = {}, settings = {}) =>
  providerAt(port, USER, { smtp: loopback(port, USER, server), ...settings });
const send = (provider, raw = mail("one")) => provider.send(raw, ENVELOPE);

/** A server that agrees to everything, until `trip` says that it has dealt with a line. */
function scripted(trip) {
  return serveForTest((socket) => {
    let isInData = false;
    socket.write("220 Ready\r\n");
    eachLine(socket, (line) => {
      if (trip(line.trim(), socket) || (isInData && line !== ".\r\n")) return;
      isInData = line === "DATA\r\n";
      socket.write(isInData ? "354 Go on\r\n" : "250 Fine\r\n");
    });
  });
}

describe("SMTP", () => {
  let tls: { cert: string; key: string };
  beforeAll(async () => {
    tls = await selfSignedFor("localhost");
  });

  test.each(["tls", "starttls"])("with %s signs in only under a trusted certificate", async (security) => {
    const sink = await sinkForTest({ tls, secure: security === "tls", password: USER.password });
    for (const [host, ca] of [
      ["localhost", undefined],
      ["127.0.0.1", tls.cert],
    ]) {
      const { fault, message } = await failureOf(send(senderAt(sink.port, { host, security }, { ca })));
      expect([fault, message]).toEqual(["tls", expect.stringContaining("can't be trusted")]);
    }
    await send(senderAt(sink.port, { host: "localhost", security }, { ca: tls.cert }));
    expect([sink.signIns, sink.received.length]).toEqual([[{ user: "owner", secure: true }], 1]);
  });

  test.each(["tls", "starttls"])("with %s never falls back to plain text", async (security) => {
    const sink = await sinkForTest();
    expect(await faultOf(send(senderAt(sink.port, { security })))).toBe("tls");
    expect([sink.signIns, sink.received]).toEqual([[], []]);
  });

  test("tries a wrong password once, and takes a password of its own", async () => {
    const sink = await sinkForTest({ password: "other" });
    const provider = senderAt(sink.port);
    expect([await faultOf(send(provider)), await faultOf(send(provider))]).toEqual(["sign_in", "sign_in"]);
    expect(sink.signIns).toHaveLength(1);
    expect(await send(senderAt(sink.port, {}, { smtpPassword: "other" }))).toEqual({ refused: [] });
  });

  test("an account without a server, and a server that is down, send nothing", async () => {
    const sink = await sinkForTest();
    expect(await faultOf(send(providerAt(sink.port, USER)))).toBe("refused");
    await sink.stop();
    expect((await failureOf(send(senderAt(sink.port)))).message).toContain("refused the connection");
  });

  test("a message that is too large, or refused at its end, was certainly not sent", async () => {
    const sink = await sinkForTest({ size: 1000 });
    expect(await faultOf(send(senderAt(sink.port), mail("big", { body: "x".repeat(2000) })))).toBe("refused");
    sink.afterData(() => "refuse");
    const { fault, message } = await failureOf(send(senderAt(sink.port)));
    expect([fault, message]).toEqual(["refused", expect.stringContaining("Looks like spam")]);
    expect(sink.received).toEqual([]);
  });

  const hangUp = (socket) => socket.destroy();
  test.each([
    ["hangs up at EHLO", /^EHLO/, hangUp, "connection"],
    ["hangs up at MAIL", /^MAIL/, hangUp, "connection"],
    ["hangs up at RCPT", /^RCPT/, hangUp, "connection"],
    ["hangs up at DATA", /^DATA/, hangUp, "connection"],
    ["defers at RCPT", /^RCPT/, (socket) => socket.write("450 Later\r\n"), "busy"],
    ["defers at the end", /^\.$/, (socket) => socket.write("451 Later\r\n"), "busy"],
    ["closes with 421 at the end", /^\.$/, (socket) => socket.end("421 Closing\r\n"), "busy"],
    ["hangs up at the end", /^\.$/, hangUp, "in_doubt"],
    ["resets at the end", /^\.$/, (socket) => socket.resetAndDestroy(), "in_doubt"],
    ["babbles at the end", /^\.$/, (socket) => socket.write("What?\r\n"), "in_doubt"],
  ])("a server that %s", async (_, pattern, act, fault) => {
    let meetings = 0;
    const { port } = await scripted((line, socket) => pattern.test(line) && ++meetings && [act(socket)]);
    expect([await faultOf(send(senderAt(port))), meetings]).toEqual([fault, 1]);
  });

  test("a connection lost in the middle of a long message is no doubt", async () => {
    const { port } = await scripted((line, socket) => line.startsWith("Subject") && socket.resetAndDestroy());
    const raw = mail("long", { body: `${"x".repeat(998)}\r\n`.repeat(40_000) });
    expect(await faultOf(send(senderAt(port), raw))).toBe("connection");
  });

  test("silence after the end is in doubt", async () => {
    const { port } = await scripted((line) => line === ".");
    expect(await faultOf(send(senderAt(port, {}, { timing: { smtpSilence: 1500 } })))).toBe("in_doubt");
  });

  test("a hang-up after the server took the message is a success, and the machine stays unnamed", async () => {
    const lines = [];
    const { port } = await scripted(
      (line, socket) => lines.push(line) && line === "." && socket.end("250 Taken\r\n"),
    );
    expect(await send(senderAt(port))).toEqual({ refused: [] });
    expect(lines[0]).toBe("EHLO [127.0.0.1]");
  });

  test("closing lets a send under way finish", async () => {
    const sink = await sinkForTest();
    const provider = senderAt(sink.port);
    sink.afterData(() => provider.close());
    expect(await send(provider)).toEqual({ refused: [] });
  });
});

test.skipIf(!findDovecot())("submission on Dovecot, with STARTTLS", async () => {
  const sink = await sinkForTest();
  const dovecot = await startDovecot({ tls: true, relayTo: sink.port });
  onTestFinished(() => dovecot.remove());
  const user = dovecot.addUser();
  const smtp = loopback(dovecot.submissionPort, user, { host: "localhost", security: "starttls" });
  const provider = providerAt(dovecot.port, user, { smtp, ca: dovecot.ca });
  await provider.check();

  sink.refuse("gone@x.example");
  const raw = mail("Grüße", { body: "Süß\r\n.\r\nEnd" });
  const { refused } = await provider.send(raw, { from: user.address, to: ["gone@x.example", "a@x.example"] });
  expect(refused.map(({ address }) => address)).toEqual(["gone@x.example"]);
  expect(sink.received.map(({ to, raw: got }) => [to, got.subarray(-raw.length)])).toEqual([
    [["a@x.example"], raw],
  ]);
  const wrong = providerAt(dovecot.port, user, { smtp, ca: dovecot.ca, smtpPassword: "wrong" });
  expect(await faultOf(wrong.check())).toBe("sign_in");
});
