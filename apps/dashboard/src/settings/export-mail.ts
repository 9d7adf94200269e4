import {
  type AgentSummary,
  LIMITS,
  MailError,
  type NamedPage,
  type WebmailMessage,
} from "@agentmail/protocol";
import { account, withQuery } from "../api/request.ts";
import { isOutside } from "../mail/outside-mail.tsx";
import type { Webmail } from "../mail/webmail.ts";

const FORMAT_VERSION = 1;

export async function fetchAllAgents(): Promise<AgentSummary[]> {
  const agents: AgentSummary[] = [];
  for (let after: string | null = ""; after !== null; ) {
    const page: NamedPage<AgentSummary> = await account("GET", withQuery("/agents", { after }));
    agents.push(...page.items);
    after = page.next_after;
  }
  return agents;
}

/** A large export meets the limit on calls, and waits it out. */
async function patiently<Result>(call: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof MailError && error.code === "RATE_LIMITED")) throw error;
      await new Promise((resolve) => setTimeout(resolve, (error.retryAfter ?? 1) * 1000));
    }
  }
}

/** A file that fails its check, or was trimmed or deleted, has the error's code in place of its bytes. */
async function withFiles(webmail: Webmail, message: WebmailMessage) {
  // The provider has the files of outside mail, so they are only listed.
  if (isOutside(message)) return message;
  const attachments = [];
  for (const file of message.attachments) {
    try {
      attachments.push({ ...file, base64: await patiently(() => webmail.attachment(message.id, file.name)) });
    } catch (error) {
      if (!(error instanceof MailError && ["SIGNATURE_INVALID", "NOT_FOUND"].includes(error.code)))
        throw error;
      attachments.push({ ...file, error: error.code });
    }
  }
  return { ...message, attachments };
}

export interface Export {
  accountName: string;
  agents: readonly AgentSummary[];
  webmailOf(agent: AgentSummary): Webmail;
  onProgress(messages: number): void;
  signal: AbortSignal;
}

/** One JSON document, a message to a line. Each page becomes a blob, which the browser may keep on disk. */
export async function exportMail({ accountName, agents, webmailOf, onProgress, signal }: Export) {
  const head = {
    version: FORMAT_VERSION,
    exported_at: new Date().toISOString(),
    account: accountName,
    agents: agents.map((agent) => {
      const { address, display_name, description, fingerprint, custody } = agent;
      return {
        address,
        display_name,
        description,
        fingerprint,
        custody,
        mail_included: !webmailOf(agent).closed,
      };
    }),
  };
  const parts: BlobPart[] = [`${JSON.stringify(head).slice(0, -1)},"messages":[`];
  let count = 0;
  for (const agent of agents) {
    const webmail = webmailOf(agent);
    for (const folder of webmail.closed ? [] : (["inbox", "sent"] as const)) {
      let before: string | undefined;
      do {
        signal.throwIfAborted();
        const page = await patiently(() =>
          webmail.browse({ folder, bodies: true, limit: LIMITS.pageSize, before }),
        );
        const lines = [];
        for (const message of page.messages) {
          const whole = { mailbox: agent.address, ...(await withFiles(webmail, message)) };
          lines.push(`${count++ === 0 ? "" : ","}\n${JSON.stringify(whole)}`);
        }
        parts.push(new Blob(lines));
        onProgress(count);
        before = page.next_before ?? undefined;
      } while (before);
    }
  }
  return [...parts, "\n]}\n"];
}
