import { expose, fileHash } from "@agentmail/approvals";
import { fromBase64, fromUtf8 } from "@agentmail/crypto";
import { formatAddress, type HeldMail, orElse } from "@agentmail/protocol";
import { useMemo } from "react";
import { Link } from "wouter";
import { agentPath, useSession } from "../api/index.ts";
import { Notice } from "../ui/index.ts";
import { Exposed, MarkedNotice } from "./exposed.tsx";
import { HeldFileHead, HeldLargeFile } from "./held-files.tsx";
import { HeldOriginals, textsIn } from "./held-originals.tsx";

/** Of all the notes on one file. A megabyte with a note on every other character takes a minute to draw. */
const MOST_NOTE_CHARACTERS = 20_000;

const TASK_EFFECTS: Record<NonNullable<HeldMail["task"]>, string> = {
  offer: "This is a task, which one of its recipients may claim",
  claim: "Sending this claims the task",
  release: "Sending this makes the task open again",
  done: "Sending this ends the task as done",
  fail: "Sending this ends the task as failed",
  cancel: "Sending this cancels the task",
};

const notesOn = (text: string) => expose(text).flatMap((piece) => (piece.kind === "plain" ? [] : piece.note));

/** Even with a NUL, because a recipient may be given such a file as text. */
function asText(bytes: Uint8Array): string | null {
  return orElse(() => fromUtf8(bytes), null);
}

function openFile({ name, content_type, base64 }: HeldMail["attachments"][number]) {
  const bytes = fromBase64(base64);
  const text = asText(bytes);
  const notes = notesOn(text ?? "");
  const isRiddled = notes.join("").length > MOST_NOTE_CHARACTERS;
  const head = {
    name,
    content_type,
    size: bytes.length,
    sha256: fileHash(bytes),
    fetchFile: async () => bytes,
  };
  return { name, head, text, isRiddled, marked: isRiddled ? 0 : notes.length };
}

function HeldFile({ head, text, isRiddled }: ReturnType<typeof openFile>) {
  return (
    <li className="stack tight">
      <HeldFileHead {...head} />
      {text === null ? (
        <p className="hint">This is not text. Download it to see what it holds.</p>
      ) : isRiddled ? (
        <Notice tone="warning">
          This has too many invisible or look-alike characters to show. Download it to see what it holds.
        </Notice>
      ) : (
        <pre className="held-text">
          <Exposed text={text} />
        </pre>
      )}
    </li>
  );
}

/** Whole, and never as Markdown, which could hide a link's address or a comment. */
export function HeldMessage({ requestId, mail }: { requestId: string; mail: HeldMail }) {
  const { domain } = useSession();
  const addresses = (handles: string[]) =>
    handles.map((handle) => formatAddress(handle, { current: domain })).join(", ");
  const files = useMemo(() => mail.attachments.map(openFile), [mail]);
  const marked = useMemo(() => {
    const texts = [
      mail.subject,
      mail.body,
      ...mail.forwarded.flatMap(textsIn),
      ...[...files, ...mail.files].map(({ name }) => name),
    ];
    return files.reduce((sum, file) => sum + file.marked, texts.flatMap(notesOn).length);
  }, [mail, files]);
  return (
    <>
      <MarkedNotice places={marked} />
      <dl className="held-fields">
        <dt>From</dt>
        <dd>{addresses([mail.from])}</dd>
        <dt>To</dt>
        <dd>{addresses(mail.to)}</dd>
        {mail.cc.length > 0 && (
          <>
            <dt>Cc</dt>
            <dd>{addresses(mail.cc)}</dd>
          </>
        )}
        <dt>Thread</dt>
        <dd>
          {mail.thread_id ? (
            <Link
              href={agentPath(
                mail.from,
                `/inbox/${mail.thread_id}${mail.in_reply_to ? `?message=${mail.in_reply_to}` : ""}`,
              )}
            >
              {mail.in_reply_to ? "Answers an earlier message" : "Continues an earlier one"}
            </Link>
          ) : (
            "A new one"
          )}
          {mail.expects_reply && ", and asks for a reply"}
        </dd>
        {mail.task && (
          <>
            <dt>Task</dt>
            <dd>{TASK_EFFECTS[mail.task]}</dd>
          </>
        )}
        <dt>Subject</dt>
        <dd>
          <Exposed text={mail.subject} />
        </dd>
      </dl>
      <pre className="held-text">
        <Exposed text={mail.body} />
      </pre>
      <HeldOriginals originals={mail.forwarded} addresses={addresses} />
      {files.length + mail.files.length > 0 && (
        <ul className="stack" aria-label="Attachments">
          {files.map((file) => (
            <HeldFile key={file.name} {...file} />
          ))}
          {mail.files.map((file) => (
            <HeldLargeFile key={file.name} requestId={requestId} file={file} />
          ))}
        </ul>
      )}
    </>
  );
}
