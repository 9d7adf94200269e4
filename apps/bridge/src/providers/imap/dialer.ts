import { ImapFlow, type ImapResponse } from "imapflow";
import { busy, ProviderError, unavailable } from "../mail-provider.ts";
import type { Credential } from "../web/credential.ts";
import { endpoint, type ImapAccount, type Server } from "./account.ts";
import { Connection, LARGEST_FETCH, type RawClient } from "./connection.ts";
import {
  CROWDED,
  closedError,
  type Failure,
  type Login,
  notNow,
  PASSING_CODES,
  PASSING_WORDS,
  PasswordRefused,
  quoteServer,
  THROTTLED,
  TooManyConnections,
  throttling,
  unreachable,
} from "./faults.ts";
import { withSecret } from "./login.ts";
import { signInLimiter } from "./sign-in-limiter.ts";
import { watchForSilence } from "./silence.ts";
import { atoms, stringsOf } from "./syntax.ts";
import type { Timing } from "./timing.ts";

/** imapflow calls every NO at sign-in `authenticationFailed`, whatever the reason. */
function signInFault(imap: Server, login: Login, failure: Failure): ProviderError {
  if (failure.message === "Unsupported authentication mechanism")
    return new ProviderError(
      "sign_in",
      `${imap.host} takes no sign-in at Microsoft or Google. Check the server's name, or give it a password.`,
    );
  const farewell = failure.code?.startsWith("ERR_") ? undefined : failure.reason;
  const said = failure.responseText ?? (failure.authenticationFailed ? failure.message : farewell);
  if (said === undefined || failure.tlsFailed) return unreachable(imap, failure);
  if (CROWDED.test(said)) return new TooManyConnections(imap);
  const code = failure.serverResponseCode ?? "";
  const words = quoteServer(said, login);
  if (code === "PRIVACYREQUIRED" || (said === "Login is disabled" && imap.security === "none"))
    return new ProviderError("tls", `${imap.host} takes no password without TLS. Choose TLS or STARTTLS.`);
  if (THROTTLED.test(said)) return busy(throttling(imap, words));
  const isPassing = [...PASSING_CODES, "LIMIT", "SERVERBUG"].includes(code) || PASSING_WORDS.test(said);
  if (code === "AUTHENTICATIONFAILED" || (failure.authenticationFailed && !isPassing))
    return new PasswordRefused(imap, words);
  return unavailable(notNow(imap, words));
}

/** RFC 9586. */
async function enableUidOnly(client: RawClient): Promise<void> {
  const untagged = {
    ENABLED({ attributes }: ImapResponse) {
      client.isUidOnly = stringsOf(attributes).some((name) => name.toUpperCase() === "UIDONLY");
    },
  };
  (await client.exec("ENABLE", atoms("UIDONLY"), { untagged })).next();
}

/** Makes an account's connections, and ends them all when the signal aborts. */
export class Dialer {
  readonly account: ImapAccount;
  readonly timing: Timing;
  readonly closing: AbortSignal;
  /** The last that was tried, to keep it out of errors. */
  login?: Login;
  readonly #secret: string | Credential;
  readonly #limited: ReturnType<typeof signInLimiter>;
  readonly #clients = new Set<ImapFlow>();

  constructor(account: ImapAccount, secret: string | Credential, timing: Timing, closing: AbortSignal) {
    this.account = account;
    this.#secret = secret;
    this.timing = timing;
    this.closing = closing;
    this.#limited = signInLimiter(timing);
    closing.addEventListener("abort", () => {
      for (const client of this.#clients) client.close();
    });
  }

  async connect(): Promise<Connection> {
    return new Connection(await this.signIn(), this);
  }

  signIn(): Promise<RawClient> {
    return this.#limited(() =>
      withSecret(this.account.imap, this.#secret, (secret) => this.#signInWith(secret)),
    );
  }

  async #signInWith(password: string): Promise<RawClient> {
    if (this.closing.aborted) throw closedError();
    const login = { user: this.account.imap.user, password };
    this.login = login;
    const client = this.#newClient(login);
    const { connect, silence } = this.timing;
    const watchdog = watchForSilence(client, Math.max(silence, 2 * connect), 2 * connect + silence);
    try {
      await client.connect();
      // Some servers open no folder until they were told, after signing in, who is asking.
      if (client.capabilities.has("ID")) await client.run("ID", client.clientInfo);
      // Without it Yahoo shows only the newest part of a large folder, and does not say so.
      if (
        client.capabilities.has("UIDONLY") &&
        [...client.capabilities.keys()].some((name) => name.startsWith("MESSAGELIMIT"))
      )
        await enableUidOnly(client);
      return client;
    } catch (error) {
      client.close();
      if (this.closing.aborted) throw closedError();
      throw signInFault(
        this.account.imap,
        login,
        watchdog.hasFired ? new Error("TIMEOUT") : (error as Failure),
      );
    } finally {
      watchdog.stop();
    }
  }

  #newClient({ user, password }: Login): RawClient {
    const { imap, signIn, ca } = this.account;
    const client = new ImapFlow({
      ...endpoint(imap, ca),
      doSTARTTLS: imap.security === "starttls",
      auth: signIn ? { user, accessToken: password } : { user, pass: password },
      clientInfo: { name: "AgentMail bridge", version: "1", vendor: false, "support-url": false },
      disableAutoIdle: true,
      // Every server then speaks the same dialect, and none can send what inflates without end.
      disableAutoEnable: true,
      disableCompression: true,
      connectionTimeout: this.timing.connect,
      greetingTimeout: this.timing.connect,
      socketTimeout: 2 * this.timing.command,
      maxLineLength: 32 * 2 ** 20,
      maxLiteralSize: LARGEST_FETCH + 1,
    });
    // An error also fails the command under way, which reports it. Unheard, it would end the process.
    client.on("error", () => {});
    client.on("close", () => this.#clients.delete(client));
    this.#clients.add(client);
    return client as RawClient;
  }
}
