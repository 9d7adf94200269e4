// Turns what sockets and servers say into errors that name a cause and a next step.
import { inQuotes } from "../mail/faults.ts";
import { type Fault, ProviderError, unavailable } from "../mail-provider.ts";
import type { Server } from "./account.ts";

/** The fields that Node, imapflow and nodemailer put on their errors. */
export interface Failure extends Error {
  code?: string;
  originalCode?: string;
  tlsFailed?: boolean;
  authenticationFailed?: boolean;
  responseStatus?: string;
  responseText?: string;
  responseCode?: number;
  serverResponseCode?: string;
  response?: unknown;
  reason?: string;
  command?: string;
}

/** A NO or a BAD. The connection is still good. */
export class Declined extends ProviderError {
  /** The response code of RFC 5530. Without one, "BAD" for a BAD and empty for a NO. */
  readonly code: string;

  constructor(fault: Fault, message: string, code: string) {
    super(fault, message);
    this.code = code;
  }
}

export class ConnectionLost extends ProviderError {
  /** The server's last words, if any. */
  readonly farewell: string;

  constructor({ host }: Server, cause: string, farewell = "") {
    super("connection", `The connection to ${host} was lost: ${cause}. Check the network, and try again.`);
    this.farewell = farewell;
  }
}

export class TooManyConnections extends ProviderError {
  constructor({ host }: Server) {
    super(
      "connection",
      `${host} has too many connections for this mail account. Close another mail program, or try again in a few minutes.`,
    );
  }
}

export const isRefusal = (error: unknown): error is Declined =>
  error instanceof Declined && error.fault === "refused";

/** For `catch`, where a refusal only means doing without. */
export function unlessRefused(error: unknown): null {
  if (isRefusal(error)) return null;
  throw error;
}

export const closedError = () => unavailable("The mail account was closed. Start the bridge again.");

export class PasswordRefused extends ProviderError {
  readonly words: string;

  constructor({ host, user }: Server, words: string) {
    super(
      "sign_in",
      `${host} refused the password of ${user}: ${words}. Many providers need an app password. Add the mail account again with the right one.`,
    );
    this.words = words;
  }
}

export function notNow({ host }: Server, words: string): string {
  return `${host} is busy or unavailable: ${words}. Try again in a few minutes.`;
}

export interface Login {
  user: string;
  /** Or the token. */
  password: string;
}

export const xoauth2 = ({ user, password }: Login) =>
  Buffer.from(`user=${user}\x01auth=Bearer ${password}\x01\x01`).toString("base64");

/** "n,a=" in base64 begins the other form of a token, which imapflow prefers where it is offered, as at Gmail. */
const OAUTHBEARER = /bixhP[\w+/=]+/g;

/** Short, on one line, and without the password or token, which some servers repeat. */
export function quoteServer(text: string, login?: Login): string {
  const encoded = (plain: string) => Buffer.from(plain).toString("base64");
  const secrets = login
    ? [encoded(`\0${login.user}\0${login.password}`), xoauth2(login), encoded(login.password), login.password]
    : [];
  const safe = secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  return inQuotes(safe.replace(OAUTHBEARER, "***"));
}

export const CROWDED = /(too many|maximum number of)[\w ]{0,20} (connections|sessions)|connection limit/i;

/** Why no session came about, where the server has given no reason of its own. */
export function unreachable(server: Server, failure: Failure): ProviderError {
  const place = `${server.host}:${server.port}`;
  const clues = `${failure.code} ${failure.originalCode} ${failure.message}`;
  if (/CERT|certificate|UNABLE_TO_VERIFY/.test(clues))
    return new ProviderError(
      "tls",
      `The certificate of ${place} can't be trusted: ${quoteServer(failure.message)}. Check the host name. For a server of your own, give its certificate as the mail account's CA.`,
    );
  if (/STARTTLS/.test(clues))
    return new ProviderError(
      "tls",
      `${place} did not start TLS when asked with STARTTLS, so the password was not sent. Use its TLS port.`,
    );
  if (/ERR_SSL|SSL routines|EPROTO\b/.test(clues))
    return new ProviderError(
      "tls",
      `${place} does not speak TLS 1.2 or later. Check the port, and whether it wants STARTTLS.`,
    );
  if (/ECONNREFUSED/.test(clues))
    return unavailable(
      `${place} refused the connection. Check the host and the port, and that the server is running.`,
    );
  if (/ENOTFOUND|EAI_AGAIN|EDNS/.test(clues))
    return unavailable(`${server.host} was not found. Check its spelling, and the network.`);
  if (/TIMEOUT|TIMEDOUT/.test(clues))
    return unavailable(
      `${place} did not answer in time. Check the network, the port, and whether it wants TLS or STARTTLS.`,
    );
  return new ConnectionLost(server, "it ended before signing in was done");
}

export const PASSING_CODES = ["UNAVAILABLE", "INUSE"];
export const PASSING_WORDS = /temporar|try again later|throttl|system error|server (is )?(busy|unavailable)/i;

/** Gmail says so with the code of a full mailbox, or in place of signing in. */
export const THROTTLED = /command or bandwidth|bandwidth limit|rate limit|too many (login|sign-in|requests)/i;

export const throttling = ({ host }: Server, words: string) =>
  `${host} is throttling this mail account: ${words}. Its password and its storage are not the cause. The bridge tries again by itself, and the limit may last up to a day.`;
