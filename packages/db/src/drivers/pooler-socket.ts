import { once } from "node:events";
import { connect } from "node:net";
import type postgres from "postgres";

const LINGER_MS = 1000;

/**
 * A socket that leaves it to the other side to close first, as libpq does. postgres.js 4.3 closes its half along with
 * a cancel request: PgBouncer then drops the request, and version 1.18 may crash.
 */
export async function openLingeringSocket({ path }: { path?: string | false }, host: string, port: number) {
  const socket = (path ? connect(path) : connect(port, host)).setNoDelay();
  const closeOwnHalf = socket._final.bind(socket);
  socket._final = (done) => {
    if (socket.readableEnded) return closeOwnHalf(done);
    const close = () => {
      clearTimeout(timer);
      socket.off("end", close);
      closeOwnHalf(done);
    };
    const timer = setTimeout(close, LINGER_MS).unref();
    socket.once("end", close);
  };
  await once(socket, "connect");
  // The driver's type for `end` does not admit Node's overloads.
  return socket as postgres.SocketLike;
}
