// A real SMTP server on loopback that keeps what it is given, and misbehaves on request.
import { once } from "node:events";
import type { AddressInfo, Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { SMTPServer, type SMTPServerOptions } from "smtp-server";

interface Received {
  from: string;
  to: string[];
  raw: Buffer;
}

type Hook = (message: Received) => unknown;
type Options = SMTPServerOptions & {
  password?: string;
  tls?: { cert: string; key: string };
  userOfToken?(token: string): string | undefined;
};

const refusal = (responseCode: number, words: string) => Object.assign(new Error(words), { responseCode });

/**
 * Without `password`, any is right. With `tls`, a `{cert, key}`, it offers STARTTLS, or with `secure` speaks TLS at
 * once. With `userOfToken` it takes only XOAUTH2. Anything else is passed to smtp-server.
 */
export async function startSmtpSink({ password, tls, userOfToken, ...options }: Options = {}) {
  const received: Received[] = [];
  const signIns: { user?: string; secure: boolean }[] = [];
  const refused = new Set<string>();
  const sockets = new Map<number | undefined, Socket>();
  let afterData: Hook | null = null;

  const server = new SMTPServer({
    ...tls,
    disabledCommands: tls ? [] : ["STARTTLS"],
    allowInsecureAuth: true,
    authOptional: password === undefined && !userOfToken,
    ...(userOfToken && { authMethods: ["XOAUTH2"] }),
    disableReverseLookup: true,
    onAuth({ username, password: given, accessToken = "" }, { secure }, done) {
      signIns.push({ user: username, secure });
      // As Gmail does, it gives its reason in a challenge before it refuses.
      if (userOfToken)
        done(
          null,
          userOfToken(accessToken) === username
            ? { user: username }
            : { data: { status: "401", schemes: "bearer" } },
        );
      else if (password === undefined || given === password) done(null, { user: username });
      else done(refusal(535, "Authentication failed"));
    },
    onRcptTo({ address }, _session, done) {
      done(refused.has(address) ? refusal(550, "No such user here") : null);
    },
    onData(stream, { envelope, remotePort }, done) {
      const mail = {
        from: envelope.mailFrom ? envelope.mailFrom.address : "",
        to: envelope.rcptTo.map(({ address }) => address),
      };
      const cut = () => sockets.get(remotePort)?.destroy();
      async function take() {
        const message = { ...mail, raw: await buffer(stream) };
        received.push(message);
        const verdict = await afterData?.(message);
        if (verdict === "cut") return cut();
        if (verdict !== "refuse" && verdict !== "defer")
          return done(null, (verdict as { words?: string })?.words);
        received.splice(received.indexOf(message), 1);
        done(verdict === "refuse" ? refusal(554, "Looks like spam") : refusal(451, "Come back later"));
      }
      take().catch(cut);
    },
    ...options,
  });
  server.on("error", () => {});
  server.server.on("connection", (socket) => {
    const { remotePort } = socket;
    sockets.set(remotePort, socket);
    socket.on("close", () => sockets.delete(remotePort));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    port: (server.server.address() as AddressInfo).port,
    received,
    signIns,
    refuse(address: string) {
      refused.add(address);
    },
    /**
     * The hook gets each message once it is in `received`, and the answer is held until the hook ends. It may give
     * "cut" to hang up without an answer, "refuse", "defer", or `{words}` to accept with. Null removes it.
     */
    afterData(hook: Hook | null) {
      afterData = hook;
    },
    async stop() {
      const closed = new Promise((resolve) => server.server.close(resolve));
      for (const socket of sockets.values()) socket.destroy();
      await closed;
    },
  };
}
