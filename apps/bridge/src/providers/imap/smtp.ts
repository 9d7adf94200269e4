// Submits a message: one connection and one attempt for each.
import { isAscii } from "node:buffer";
import { Readable } from "node:stream";
import SmtpConnection, { type SMTPConnectionSendInfo } from "nodemailer/lib/smtp-connection";
import { inQuotes } from "../mail/faults.ts";
import { busy, inDoubt, type ProviderError, type Refusal, refused, unavailable } from "../mail-provider.ts";
import type { Credential } from "../web/credential.ts";
import { endpoint, type ImapAccount, type Server } from "./account.ts";
import {
  CROWDED,
  type Failure,
  type Login,
  notNow,
  PasswordRefused,
  quoteServer,
  THROTTLED,
  TooManyConnections,
  throttling,
  unreachable,
  xoauth2,
} from "./faults.ts";
import { withSecret } from "./login.ts";
import { signInLimiter } from "./sign-in-limiter.ts";
import type { Timing } from "./timing.ts";

type Done<T> = (error?: Error | null, result?: T) => void;
type Rejection = Failure & { recipient?: string; rejectedErrors?: Rejection[] };

const CHUNK_BYTES = 64 * 1024;
/** Outlook gives each message an id of its own, and names that in its last reply. */
const REPLACED_ID = /\bOK (<[!-;=?-~]{1,500}@[\w.-]{1,250}>) \[Hostname=/;
const BARE_ADDRESS = /^[^\s\p{Cc}<>]+@[^\s\p{Cc}<>@]+$/u;

function* chunksOf(raw: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < raw.length; start += CHUNK_BYTES)
    yield raw.subarray(start, start + CHUNK_BYTES);
}

export function smtpSender(
  account: ImapAccount,
  server: Server,
  secret: string | Credential,
  timing: Timing,
) {
  /** The last that was tried, to keep it out of errors. */
  let login: Login | undefined;
  const limited = signInLimiter(timing);
  const wordsOf = ({ response, message }: Failure) => quoteServer(String(response ?? message), login);
  const refusalsIn = (rejections: Rejection[] = []): Refusal[] =>
    rejections.map((each) => ({ address: each.recipient ?? "", reason: wordsOf(each).slice(1, -1) }));

  function newSession() {
    const connection = new SmtpConnection({
      ...endpoint(server, account.ca),
      requireTLS: server.security === "starttls",
      ignoreTLS: server.security === "none",
      // The default is this machine's name, which would reach every recipient in a Received header.
      name: "[127.0.0.1]",
      connectionTimeout: timing.connect,
      greetingTimeout: timing.connect,
      customAuth: account.signIn && {
        // nodemailer's own would renew the token itself, and at only one of the two ways to refuse it.
        async XOAUTH2({ auth, sendCommand }) {
          const first = await sendCommand(
            `AUTH XOAUTH2 ${xoauth2({ user: server.user, password: auth.pass ?? "" })}`,
          );
          // Gmail first gives its reason, and wants an empty line for it.
          const { status } = first.status === 334 ? await sendCommand("") : first;
          if (status !== 235) throw new Error("The token was refused");
        },
      },
      dnsTimeout: timing.connect,
      socketTimeout: timing.smtpSilence,
    });
    let fail: (error: Error) => void = () => {};
    // nodemailer reports some failures only as events. After "end", a more telling callback may still come.
    connection.on("error", (error) => fail(error));
    connection.on("end", () => setImmediate(() => fail(new Error("The connection was closed"))));
    function step<T>(start: (done: Done<T>) => void): Promise<T | undefined> {
      let timer: NodeJS.Timeout;
      return new Promise<T | undefined>((resolve, reject) => {
        fail = reject;
        timer = setTimeout(() => reject(new Error("TIMEOUT")), timing.command);
        start((error, result) => (error ? reject(error) : resolve(result)));
      }).finally(() => clearTimeout(timer));
    }
    function end(): void {
      if (!connection.destroyed) connection.quit();
      connection.close();
    }
    return { connection, step, end };
  }

  function signInFault(failure: Failure): ProviderError {
    const { code, responseCode } = failure;
    if (!responseCode || code === "ETLS") return unreachable(server, failure);
    if (CROWDED.test(wordsOf(failure))) return new TooManyConnections(server);
    if (THROTTLED.test(wordsOf(failure))) return busy(throttling(server, wordsOf(failure)));
    if (responseCode < 500) return unavailable(notNow(server, wordsOf(failure)));
    if (code === "EAUTH") return new PasswordRefused(server, wordsOf(failure));
    return refused(`${server.host} turned us away: ${wordsOf(failure)}. Check the host and port.`);
  }

  async function signInWith(password: string) {
    const { user } = server;
    login = { user, password };
    const session = newSession();
    const { connection, step } = session;
    try {
      await step((done) => connection.connect(done));
      // A relay that trusts its own network offers no AUTH.
      if (connection.allowsAuth)
        await step((done) =>
          connection.login({ user, pass: password, method: account.signIn && "XOAUTH2" }, done),
        );
      return session;
    } catch (error) {
      connection.close();
      throw signInFault(error as Failure);
    }
  }
  const signIn = () => limited(() => withSecret(server, secret, signInWith));

  function sendFault(failure: Rejection, mayHaveEnded: boolean): ProviderError {
    const { responseCode = 0, command, rejectedErrors } = failure;
    const isVerdict = responseCode >= 400 && responseCode < 600 && command !== "CONN";
    if (mayHaveEnded && !isVerdict)
      return inDoubt(
        `${server.host} was given the whole message, but never said whether it took it. It may have been sent. Look in Sent, or ask a recipient, before sending it again.`,
      );
    if (!isVerdict && failure.code !== "EMESSAGE")
      return unavailable(
        `The connection to ${server.host} was lost before the message was complete, so nothing was sent. Check the network, and try again.`,
      );
    const refusals = refusalsIn(rejectedErrors).map(({ address, reason }) => `${address} ("${reason}")`);
    const what =
      refusals.length > 0 ? `every recipient: ${refusals.join(", ")}` : `the message: ${wordsOf(failure)}`;
    const cause = `${server.host} refused ${what}. Nothing was sent.`;
    return responseCode >= 400 && responseCode < 500
      ? busy(`${cause} Try again later.`)
      : refused(`${cause} Correct that, and send it again.`);
  }

  return {
    async check(): Promise<void> {
      (await signIn()).end();
    },

    async send(raw: Uint8Array, { from, to }: { from: string; to: readonly string[] }) {
      const malformed = [from, ...to].find((address) => !BARE_ADDRESS.test(address));
      if (malformed !== undefined)
        throw refused(`${inQuotes(malformed)} is not a mail address. Nothing was sent. Correct it.`);
      if (to.length === 0 || raw.length === 0)
        throw refused("A message needs content and a recipient. Nothing was sent.");

      const { connection, step, end } = await signIn();
      // The closing dot is written only after this stream has ended. Until then the server can't have the message.
      const content = Readable.from(chunksOf(raw), { objectMode: false });
      const envelope = { from, to: [...new Set(to)], size: raw.length, use8BitMime: !isAscii(raw) };
      try {
        const info = await step<SMTPConnectionSendInfo>((done) => connection.send(envelope, content, done));
        end();
        return {
          refused: refusalsIn(info?.rejectedErrors),
          messageId: REPLACED_ID.exec(info?.response ?? "")?.[1],
        };
      } catch (error) {
        const fault = sendFault(error as Rejection, content.readableEnded);
        content.destroy();
        connection.close();
        throw fault;
      }
    },
  };
}
