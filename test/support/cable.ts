// A TCP link to a server on loopback that a test can pull out, silence, mend and meter.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { steadyPort } from "./postgres-server.ts";

interface Trap {
  request: RegExp;
  answer: RegExp;
  spring(): void;
}

export async function layCable(url: string) {
  const target = new URL(url);
  const sockets = new Set<Socket>();
  const traps = new Set<Trap>();
  let silent = false;
  const traffic = { connections: 0, requests: 0, requestBytes: 0, answers: 0, answerBytes: 0 };
  function forward(from: Socket, to: Socket, passes: (bytes: Buffer) => boolean): void {
    sockets.add(from.setNoDelay());
    from.on("data", (bytes) => !silent && passes(bytes) && to.write(bytes)).on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      to.end();
    });
  }
  const server = createServer((near) => {
    const far = connect(Number(target.port), target.hostname);
    let baited: Trap | undefined;
    let isDeaf = false;
    traffic.connections++;
    forward(near, far, (bytes) => {
      traffic.requests++;
      traffic.requestBytes += bytes.length;
      baited = [...traps].find(({ request }) => request.test(bytes.toString("latin1"))) ?? baited;
      return true;
    });
    forward(far, near, (bytes) => {
      traffic.answers++;
      traffic.answerBytes += bytes.length;
      if (baited?.answer.test(bytes.toString("latin1")) && traps.delete(baited)) {
        isDeaf = true;
        baited.spring();
      }
      baited = undefined;
      return !isDeaf;
    });
  });
  const port = await steadyPort();
  await once(server.listen(port, "127.0.0.1"), "listening");

  function pull(): void {
    server.close();
    for (const socket of sockets) {
      // Node cannot reset a socket that it is shutting down. It never closes it then, and spins at exit.
      if (socket.writableEnded || socket.connecting) socket.destroy();
      else socket.resetAndDestroy();
    }
  }
  return {
    url: url.replace(`:${target.port}/`, `:${port}/`),
    port,
    target: url,
    /** All that has passed so far. Each piece that arrives by itself counts as a request or an answer. */
    traffic: () => ({ ...traffic, open: sockets.size / 2 }),
    /** Connections are reset, and new ones refused. */
    pull,
    /** Connections stay open, and nothing passes. */
    silence() {
      silent = true;
    },
    /** Resolves once the server has answered such a request. Its client hears nothing more on that connection. */
    loseAnswerTo: (request: RegExp, answer = /^/) =>
      new Promise<void>((spring) => traps.add({ request, answer, spring })),
    async mend() {
      pull();
      silent = false;
      await once(server.listen(port, "127.0.0.1"), "listening");
    },
  };
}

export type Cable = Awaited<ReturnType<typeof layCable>>;
