// A new message or a reply, from its first letter until it is sent.
import { MailError, type WebmailMessage } from "@agentmail/protocol";
import { codeOf, createStore } from "../api/index.ts";
import type { DraftFile } from "./draft-files.ts";
import { isUploadGone, sendWithFiles } from "./draft-uploads.ts";
import { draftStore } from "./drafts.ts";
import type { Webmail } from "./webmail.ts";

export interface MailDraft {
  to: string;
  cc: string;
  subject: string;
  body: string;
  files: readonly DraftFile[];
  /** Of a reply. It is `gone` once the relay has said that the mailbox no longer holds it. */
  answers?: Pick<WebmailMessage, "id" | "thread_id" | "from" | "received_at"> & { gone?: true };
  /** It holds what was added while the message before it was being sent. */
  isLeftOver?: boolean;
  /** Stays the same until the draft is sent, so that trying again after a lost answer sends nothing twice. */
  idempotencyKey?: string;
}

export const BLANK: MailDraft = { to: "", cc: "", subject: "", body: "", files: [] };

const drafts = draftStore<MailDraft>();
const revision = createStore(0);

function store(name: string, draft: MailDraft | undefined): void {
  if (draft) drafts.set(name, draft);
  else drafts.delete(name);
  revision.set(revision.get() + 1);
}

/** By name. A draft is among them from its first change. */
export function useDrafts(): ReadonlyMap<string, MailDraft> {
  revision.use();
  return drafts;
}

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function argumentsOf({ to, cc, subject, body, answers, idempotencyKey }: MailDraft) {
  return {
    to,
    cc,
    subject,
    body,
    ...(answers && (answers.gone ? { thread_id: answers.thread_id } : { in_reply_to: answers.id })),
    idempotency_key: idempotencyKey,
  };
}

/** What was changed in a draft while it was being sent, as a draft of its own. */
function leftOver(now: MailDraft, sent: MailDraft): MailDraft | undefined {
  const body = now.body.startsWith(sent.body) ? now.body.slice(sent.body.length) : now.body;
  const files = now.files.filter((file) => !sent.files.includes(file));
  const sameHeaders = now.to === sent.to && now.cc === sent.cc && now.subject === sent.subject;
  if (sameHeaders && body.trim() === "" && files.length === 0) return undefined;
  return { ...now, body, files, isLeftOver: true, idempotencyKey: undefined };
}

/** The named draft, which is `start` until it is changed. A component that shows it also calls `useDrafts`. */
export function draftEditor(name: string, start: MailDraft) {
  const read = () => drafts.get(name) ?? start;
  const change = (changes: Partial<MailDraft>) => store(name, { ...read(), ...changes });

  /** Readies the draft for the next try, and says what the person can do. */
  function explain(error: unknown): unknown {
    const { answers } = read();
    if (codeOf(error) === "IDEMPOTENCY_CONFLICT") {
      change({ idempotencyKey: undefined });
      return new Error("Your earlier try did go out: see Sent. Send again to send this one too.");
    }
    if (codeOf(error) === "NOT_FOUND" && answers && !isUploadGone(error)) {
      if (answers.gone)
        return new Error("Nothing is left of this thread. Copy your text into a new message.");
      change({ answers: { ...answers, gone: true } });
      return new Error("The message that you were answering is gone. Send again to add this to its thread.");
    }
    if (error instanceof MailError && error.code === "AGENT_NOT_FOUND" && error.field) {
      const advice = "If it was deleted, remove it here: any others can still be written to.";
      return new MailError(error.code, `${error.message} ${advice}`).about(error.field);
    }
    return error;
  }

  /** A reply goes by `send_message` too, so that its recipients are exactly those in the form. */
  async function send(webmail: Webmail) {
    change({ idempotencyKey: read().idempotencyKey ?? newKey(), isLeftOver: false });
    const sending = read();
    // Not so after signing out, or once another try from a form opened meanwhile has ended.
    const isCurrent = () => read().idempotencyKey === sending.idempotencyKey;
    const sent = await sendWithFiles(webmail, argumentsOf(sending), sending.files).catch((error: unknown) => {
      throw isCurrent() ? explain(error) : error;
    });
    if (isCurrent()) store(name, leftOver(read(), sending));
    return sent;
  }

  /** The props that tie a `Field` to the draft. */
  const field = (part: "subject" | "body") => ({
    name: part,
    value: read()[part],
    onText: (text: string) => change({ [part]: text }),
  });

  return { read, change, field, send, isBegun: () => drafts.has(name) };
}

export type DraftEditor = ReturnType<typeof draftEditor>;
