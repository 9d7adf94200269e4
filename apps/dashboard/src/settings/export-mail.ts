import {
  type AgentSummary,
  HUMAN,
  LIMITS,
  MailError,
  type NamedPage,
  type WebmailMessage,
} from "@agentmail/protocol";
import { account, agentPath, CUT_DOWNLOAD, withQuery } from "../api/index.ts";
import { isOutside } from "../mail/outside-mail.tsx";
import type { Webmail } from "../mail/webmail.ts";

const FORMAT_VERSION = 1;

/** The agents, and the person's own mailbox if it holds mail. */
export async function fetchMailboxes(): Promise<AgentSummary[]> {
  const agents: AgentSummary[] = [];
  for (let after: string | null = ""; after !== null; ) {
    const page: NamedPage<AgentSummary> = await account("GET", withQuery("/agents", { after }));
    agents.push(...page.items);
    after = page.next_after;
  }
  const own: AgentSummary = await account("GET", agentPath(HUMAN));
  return own.usage.received_bytes + own.usage.sent_bytes > 0 ? [...agents, own] : agents;
}

/** A large export meets the limit on calls, and waits it out. */
async function withinRateLimit<Result>(call: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof MailError && error.code === "RATE_LIMITED")) throw error;
      await new Promise((resolve) => setTimeout(resolve, (error.retryAfter ?? 1) * 1000));
    }
  }
}

const isCut = (error: unknown) => error instanceof MailError && error.field === CUT_DOWNLOAD;

/** The browser's own encoder, which leaves the page free meanwhile. */
function base64Of(content: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(content);
  });
}

/** A file that fails its check, breaks off twice, or was trimmed or deleted, has the error's code in place of its bytes. */
async function withFiles(webmail: Webmail, message: WebmailMessage) {
  // The provider has the files of outside mail, so they are only listed.
  if (isOutside(message)) return message;
  const attachments = [];
  for (const file of message.attachments) {
    try {
      const download = () => withinRateLimit(() => webmail.download(message.id, file, () => {}));
      const content = await download().catch((error) => (isCut(error) ? download() : Promise.reject(error)));
      attachments.push({ ...file, base64: await base64Of(content) });
    } catch (error) {
      if (!(error instanceof MailError)) throw error;
      if (!isCut(error) && !["SIGNATURE_INVALID", "NOT_FOUND"].includes(error.code)) throw error;
      attachments.push({ ...file, error: error.code });
    }
  }
  return { ...message, attachments };
}

/** Messages by how much of each is in the file, and the files that could not be read. */
interface Counts {
  exported: number;
  /** Sent mail whose text or files were removed to make room. What is left is in the file. */
  trimmed: number;
  /** It failed its check, or its sender's key changed. The file has only its id and `error`. */
  unreadable: number;
  unreadable_files: number;
}

export type LeftOut = "local_custody" | "passphrase_not_given";

export interface ExportResult {
  complete: boolean;
  counts: Counts;
  left_out: { address: string; reason: LeftOut }[];
}

export interface Export {
  accountName: string;
  agents: readonly AgentSummary[];
  webmailOf(agent: AgentSummary): Webmail;
  onProgress(messages: number): void;
  signal: AbortSignal;
}

function count(counts: Counts, message: Awaited<ReturnType<typeof withFiles>>): void {
  if (message.error) counts.unreadable++;
  else if (message.trimmed) counts.trimmed++;
  else {
    counts.exported++;
    counts.unreadable_files += message.attachments.filter((file) => "error" in file).length;
  }
}

async function* pagesOf(webmail: Webmail, signal: AbortSignal) {
  for (const folder of ["inbox", "sent"] as const) {
    let before: string | undefined;
    do {
      signal.throwIfAborted();
      const page = await withinRateLimit(() =>
        webmail.browse({ folder, bodies: true, limit: LIMITS.pageSize, before }),
      );
      yield page.messages;
      before = page.next_before ?? undefined;
    } while (before);
  }
}

/** One JSON document, a message to a line. Each page becomes a blob, which the browser may keep on disk. */
export async function exportMail({ accountName, agents, webmailOf, onProgress, signal }: Export) {
  const exported_at = new Date().toISOString();
  const counts: Counts = { exported: 0, trimmed: 0, unreadable: 0, unreadable_files: 0 };
  const left_out: ExportResult["left_out"] = [];
  const listed = [];
  const pages: Blob[] = [];
  let seen = 0;
  for (const agent of agents) {
    const { address, display_name, description, fingerprint, custody } = agent;
    const webmail = webmailOf(agent);
    listed.push({ address, display_name, description, fingerprint, custody, mail_included: !webmail.closed });
    if (webmail.closed) {
      left_out.push({ address, reason: custody === "local" ? "local_custody" : "passphrase_not_given" });
      continue;
    }
    for await (const messages of pagesOf(webmail, signal)) {
      const lines = [];
      for (const message of messages) {
        const whole = { mailbox: address, ...(await withFiles(webmail, message)) };
        count(counts, whole);
        const line = `${seen++ === 0 ? "" : ","}\n${JSON.stringify(whole)}`;
        // As text, a page of messages with large files would take gigabytes.
        lines.push(whole.attachments.length > 0 ? new Blob([line]) : line);
        signal.throwIfAborted();
      }
      pages.push(new Blob(lines));
      onProgress(seen);
    }
  }
  signal.throwIfAborted();
  const complete = left_out.length + counts.unreadable + counts.unreadable_files === 0;
  const result: ExportResult = { complete, counts, left_out };
  const head = { version: FORMAT_VERSION, exported_at, account: accountName, ...result, agents: listed };
  return { result, parts: [`${JSON.stringify(head).slice(0, -1)},"messages":[`, ...pages, "\n]}\n"] };
}
