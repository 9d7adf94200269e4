// Providers on loopback servers, and a proxy that watches and bends what passes. All end with the test.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterAll, afterEach, beforeAll, onTestFinished } from "vitest";
import { imapProvider } from "../../apps/bridge/src/providers/imap/provider.ts";
import { type Dovecot, startDovecot } from "../support/dovecot.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";

const BRISK = { poll: 50, firstReconnect: 20, longestReconnect: 200 };

/** One server for a whole suite, running at the start of each test. */
export function useDovecot(options = {}) {
  const dovecot = {} as Dovecot;
  beforeAll(async () => void Object.assign(dovecot, await startDovecot(options)));
  afterEach(() => dovecot.start());
  afterAll(() => dovecot.remove());
  return dovecot;
}

export const loopback = (port, { user }, more = {}) => ({
  host: "127.0.0.1",
  port,
  security: "none",
  user,
  ...more,
});

export function providerAt(port, user, { timing = {}, ...settings } = {}) {
  const { address, password } = user;
  const account = { address, password, imap: loopback(port, user), smtp: null, ...settings };
  const provider = imapProvider(account, { ...BRISK, ...timing });
  onTestFinished(() => provider.close());
  return provider;
}

export async function sinkForTest(options = {}) {
  const sink = await startSmtpSink(options);
  onTestFinished(() => sink.stop());
  return sink;
}

/** Another mail program, with a folder open. */
export async function asOtherProgram(dovecot, user, folder, work) {
  const client = await dovecot.client(user);
  try {
    await client.mailboxOpen(folder.split("/"));
    return await work(client);
  } finally {
    await client.logout();
  }
}

export async function serveForTest(onConnection) {
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    onConnection(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    cutAll();
  });
  return { port: server.address().port, sockets, cutAll };
}

/** Gives each line in turn, as Latin-1, with its line end. */
export function eachLine(socket, onLine) {
  let rest = "";
  let turn = Promise.resolve();
  socket.on("data", (bytes) => {
    const lines = (rest + bytes.toString("latin1")).split(/(?<=\n)/);
    rest = lines.at(-1).endsWith("\n") ? "" : lines.pop();
    for (const line of lines) turn = turn.then(() => onLine(line)).catch(() => socket.destroy());
  });
}

/**
 * Before an IMAP server. `onCommand(command, link)` is awaited before a command passes, and stops it by giving true.
 * `rewrite(text)` changes what the server says.
 */
export async function startProxy(port, { onCommand = undefined, rewrite = (text) => text } = {}) {
  const proxy = { commands: [], bytesDown: 0, onCommand };
  const server = await serveForTest((near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    let cutsAtAnswer = null;
    far.on("error", () => {}).on("close", () => near.end());
    near.on("close", () => far.destroy());
    far.on("data", (bytes) => {
      const text = bytes.toString("latin1");
      proxy.bytesDown += bytes.length;
      if (cutsAtAnswer?.test(text)) near.destroy();
      else near.write(rewrite(text), "latin1");
    });
    eachLine(near, async (line) => {
      const [, tag, command] = /^([0-9A-F]+) (.*)\r\n/.exec(line) ?? [];
      if (command) {
        proxy.commands.push(command);
        const link = {
          answer: (words, untagged = "") => near.write(`${untagged}${tag} ${words}\r\n`) || true,
          cut: () => Boolean(near.destroy()),
          loseAnswer() {
            cutsAtAnswer = new RegExp(`^${tag} OK`, "m");
          },
        };
        if ((await proxy.onCommand?.(command, link)) === true) return;
      }
      far.write(line, "latin1");
    });
  });
  return Object.assign(proxy, server, {
    count: (pattern) => proxy.commands.filter((command) => pattern.test(command)).length,
  });
}

/** A rewrite that hides capabilities. */
export const without = (capabilities) => (text) =>
  text.replace(/CAPABILITY [^\]\r]*/g, (all) =>
    all.replace(new RegExp(` (${capabilities})(?= |$)`, "g"), ""),
  );

/** A new user, and a provider that reaches the server through a proxy. */
export async function proxiedAccount(
  dovecot,
  { onCommand = undefined, rewrite = undefined, ...settings } = {},
) {
  const user = dovecot.addUser();
  const proxy = await startProxy(dovecot.port, { onCommand, rewrite });
  return {
    user,
    proxy,
    provider: providerAt(proxy.port, user, settings),
    deliver: (raw, folder = "INBOX", more = {}) => dovecot.deliver(user, raw, folder, more),
    other: (folder, work) => asOtherProgram(dovecot, user, folder, work),
  };
}
