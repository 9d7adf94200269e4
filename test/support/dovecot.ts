// A throwaway Dovecot on loopback, for the tests and the benchmark.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { ImapFlow } from "imapflow";
import { encodePath } from "imapflow/lib/tools.js";
import { selfSignedFor } from "./certificate.ts";
import { steadyPort, unprivilegedUser } from "./postgres-server.ts";

export const INSTALL_DOVECOT = "sudo apt-get install dovecot-imapd dovecot-submissiond (version 2.3)";

/** The program, if it is version 2.3: 2.4 reads another configuration language. */
export function findDovecot(): string | undefined {
  return [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
    .map((folder) => join(folder, "dovecot"))
    .find(
      (path) => existsSync(path) && execFileSync(path, ["--version"], { encoding: "utf8" }).startsWith("2.3"),
    );
}

export interface DovecotOptions {
  /** No MOVE, UIDPLUS, SPECIAL-USE, SORT or THREAD; German folder names, under "INBOX." with "." between levels. */
  weak?: boolean;
  /** `port` then offers STARTTLS, and `tlsPort` TLS, both for "localhost" under `ca`. */
  tls?: boolean;
  /** Also runs the submission service on `submissionPort`, which passes mail on to this loopback port. */
  relayTo?: number;
  /** Also takes XOAUTH2. The token is put behind this address, which answers `{email}` for a good one. */
  tokenInfoUrl?: string;
}

export interface MailUser {
  address: string;
  user: string;
  password: string;
}

type Who = MailUser | string;
type Raw = string | Uint8Array;

const nameOf = (who: Who) => (typeof who === "string" ? who : who.user);

const FULL_FOLDERS = {
  Sent: "\\Sent",
  Drafts: "\\Drafts",
  Trash: "\\Trash",
  Junk: "\\Junk",
  Archive: "\\Archive",
};
const WEAK_FOLDERS = { Gesendet: "", Entwürfe: "", Papierkorb: "", Spam: "", Archiv: "" };

function block(name: string, ...lines: string[]): string {
  return `${name} {\n${lines.join("\n")}\n}`;
}

export async function startDovecot({
  weak = false,
  tls = false,
  relayTo,
  tokenInfoUrl,
}: DovecotOptions = {}) {
  const program = findDovecot();
  if (!program) throw new Error(`Dovecot 2.3 is missing. Install it with: ${INSTALL_DOVECOT}`);
  // The path of a Unix socket is short, and the usual temporary folder of macOS is not.
  const root = mkdtempSync(join(process.platform === "darwin" ? "/tmp" : tmpdir(), "agentmail-dovecot-"));
  const stranger = unprivilegedUser();
  const owner = stranger ?? userInfo();
  const own = (path: string) => stranger && chownSync(path, stranger.uid, stranger.gid);
  own(root);
  const ports = new Set<number>();
  while (ports.size < 3) ports.add(await steadyPort());
  const [port = 0, tlsPort = 0, submissionPort = 0] = ports;
  const password = randomBytes(12).toString("hex");
  const certificate = tls ? await selfSignedFor("localhost") : undefined;
  if (certificate) {
    writeFileSync(join(root, "cert.pem"), certificate.cert);
    writeFileSync(join(root, "key.pem"), certificate.key);
  }

  if (tokenInfoUrl)
    writeFileSync(join(root, "oauth2.conf"), `tokeninfo_url = ${tokenInfoUrl}\n`, { mode: 0o644 });

  // All of it runs as one ordinary user, so it is the same server whoever starts it.
  const id = (flag: string) => execFileSync("id", [flag, String(owner.uid)], { encoding: "utf8" }).trim();
  const folders = Object.entries(weak ? WEAK_FOLDERS : FULL_FOLDERS);
  const configuration = [
    `base_dir = ${root}/run`,
    `state_dir = ${root}/state`,
    "log_path = /dev/stderr",
    `protocols = imap ${relayTo ? "submission" : ""}`,
    "listen = 127.0.0.1",
    "hostname = mail.example",
    `default_login_user = ${id("-un")}`,
    `default_internal_user = ${id("-un")}`,
    `default_internal_group = ${id("-gn")}`,
    "first_valid_uid = 1",
    `auth_mechanisms = plain login ${tokenInfoUrl ? "xoauth2" : ""}`,
    "auth_failure_delay = 0",
    "mail_location = maildir:~/Maildir",
    "mail_fsync = never",
    // Or each look at a folder lists its files. Only Dovecot touches them while it has an index.
    "maildir_very_dirty_syncs = yes",
    // For machines that have run out of inotify instances.
    "mailbox_idle_check_interval = 1s",
    certificate ? `ssl = yes\nssl_cert = <${root}/cert.pem\nssl_key = <${root}/key.pem` : "ssl = no",
    weak ? block("protocol imap", "imap_capability = IMAP4rev1 LITERAL+ ID IDLE NAMESPACE CHILDREN") : "",
    tokenInfoUrl
      ? block("passdb", "driver = oauth2", "mechanisms = xoauth2", `args = ${root}/oauth2.conf`)
      : "",
    block("passdb", "driver = static", "mechanisms = plain login", `args = password=${password}`),
    block("userdb", "driver = static", `args = uid=${owner.uid} gid=${owner.gid} home=${root}/home/%u`),
    block(
      "namespace inbox",
      "inbox = yes",
      weak ? "prefix = INBOX.\nseparator = ." : "separator = /",
      ...folders.map(([name, use]) =>
        block(`mailbox ${name}`, "auto = subscribe", use && `special_use = ${use}`),
      ),
    ),
    // Without the penalty, one test's wrong password doesn't slow the next test's sign-in.
    block("service anvil", "chroot =", block("unix_listener anvil-auth-penalty", "mode = 0")),
    block(
      "service imap-login",
      "chroot =",
      "service_count = 0",
      block("inet_listener imap", `port = ${port}`),
      block("inet_listener imaps", `port = ${tls ? tlsPort : 0}`),
    ),
    ...(relayTo
      ? [
          `submission_relay_host = 127.0.0.1\nsubmission_relay_port = ${relayTo}`,
          block(
            "service submission-login",
            "chroot =",
            block("inet_listener submission", `port = ${submissionPort}`),
          ),
        ]
      : []),
  ];
  writeFileSync(join(root, "dovecot.conf"), `${configuration.join("\n")}\n`);
  chmodSync(join(root, "dovecot.conf"), 0o644);

  let halt: (() => Promise<unknown>) | null = null;
  async function start(): Promise<void> {
    if (halt) return;
    // What the last one left when it was killed.
    for (const name of readdirSync(root, { recursive: true, encoding: "utf8" }))
      if (/\.lock$|master\.pid$/.test(name)) rmSync(join(root, name), { force: true });
    // Dovecot's sessions outlive its master. So the shell ends its own new process group once its input closes,
    // which also happens if this process dies.
    const script = '("$0" -F -c dovecot.conf; kill -KILL 0) & read -r line; kill -KILL 0';
    const shell = spawn("sh", ["-c", script, program as string], { ...stranger, cwd: root, detached: true });
    const closed = once(shell, "close");
    await new Promise<void>((resolve, reject) => {
      let log = "";
      shell.stderr.on("data", (chunk) => {
        log = (log + chunk).slice(-4000);
        if (log.includes("starting up")) resolve();
      });
      shell.stdout.resume();
      closed.then(() => reject(new Error(`Dovecot did not start:\n${log}`)), reject);
    });
    halt = () => {
      shell.stdin.end();
      return closed;
    };
  }
  async function stop(): Promise<void> {
    await halt?.();
    halt = null;
  }

  /** The caller closes it. It takes a folder's path as a list of levels. */
  async function client(who: Who): Promise<ImapFlow> {
    const auth = { user: nameOf(who), pass: password };
    const imap = new ImapFlow({
      host: "127.0.0.1",
      port,
      auth,
      doSTARTTLS: false,
      logger: false,
      disableAutoIdle: true,
    });
    await imap.on("error", () => {}).connect();
    return imap;
  }

  function makeFolder(path: string): void {
    if (existsSync(path)) return;
    makeFolder(dirname(path));
    mkdirSync(path);
    own(path);
  }

  /** Where a folder's files are. */
  function maildir(who: Who, folder = "INBOX"): string {
    const name = encodePath(new ImapFlow({ logger: false }), folder).replaceAll("/", ".");
    return join(root, "home", nameOf(who), "Maildir", folder === "INBOX" ? "" : `.${name}`);
  }

  let written = 0;
  function write(folder: string, part: "new" | "cur", raw: Raw, receivedAt?: Date): void {
    const bytes = Buffer.from(raw);
    // Dovecot numbers new files in the order of their names.
    const file = join(
      folder,
      part,
      `${1_700_000_000 + written++}.test,S=${bytes.length}${part === "cur" ? ":2," : ""}`,
    );
    writeFileSync(file, bytes);
    own(file);
    if (receivedAt) utimesSync(file, receivedAt, receivedAt);
  }
  function madeMaildir(who: Who, folder: string): string {
    for (const path of [maildir(who), maildir(who, folder)])
      for (const part of ["cur", "new", "tmp"]) makeFolder(join(path, part));
    return maildir(who, folder);
  }

  await start();
  let users = 0;
  return {
    port,
    tlsPort,
    submissionPort,
    ca: certificate?.cert,
    client,
    maildir,
    start,
    /** At once, as in a crash. */
    stop,

    addUser(): MailUser {
      const address = `user${++users}@mail.example`;
      return { address, user: address, password };
    },

    /** Makes the folder if need be. While the server is stopped it works too, but sets no flags. */
    async deliver(who: Who, raw: Raw, folder = "INBOX", more: { flags?: string[]; receivedAt?: Date } = {}) {
      if (!halt) return write(madeMaildir(who, folder), "new", raw, more.receivedAt);
      const imap = await client(who);
      try {
        const path = folder.replaceAll("/", weak ? "." : "/");
        if (folder !== "INBOX") await imap.mailboxCreate(path);
        await imap.append(path, Buffer.from(raw), more.flags, more.receivedAt);
      } finally {
        await imap.logout();
      }
    },

    /** Many messages at once, written as files, into a folder that nobody has open. */
    async fill(who: Who, count: number, rawOf: (index: number) => Raw, folder = "INBOX"): Promise<void> {
      const path = madeMaildir(who, folder);
      for (let index = 0; index < count; index++) write(path, "cur", rawOf(index));
      const imap = await client(who);
      await imap.mailboxOpen(folder.split("/"));
      await imap.logout();
    },

    /** Copies an inbox that another server wrote, with its UIDs, for a user who has not signed in yet. */
    plant(who: Who, source: string): void {
      const path = madeMaildir(who, "INBOX");
      cpSync(source, path, { recursive: true });
      for (const name of readdirSync(path, { recursive: true, encoding: "utf8" })) own(join(path, name));
    },

    /** As a lost index does: the messages are numbered anew from 1. It restarts the server. */
    async changeUidValidity(who: Who, folder = "INBOX"): Promise<void> {
      const wasRunning = halt !== null;
      await stop();
      for (const path of new Set([maildir(who), maildir(who, folder)])) {
        const doomed = path === maildir(who, folder) ? /^dovecot(-uidlist|\.index|\.list)/ : /^dovecot\.list/;
        for (const name of readdirSync(path)) if (doomed.test(name)) rmSync(join(path, name));
      }
      if (wasRunning) await start();
    },

    async remove(): Promise<void> {
      await stop();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export type Dovecot = Awaited<ReturnType<typeof startDovecot>>;
