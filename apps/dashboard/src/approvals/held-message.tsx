import { expose } from "@agentmail/approvals";
import { fromBase64, fromUtf8 } from "@agentmail/crypto";
import type { HeldMail } from "@agentmail/protocol";
import { Download } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { agentPath } from "../api/request.ts";
import { useSession } from "../api/session.ts";
import { Button } from "../ui/button.tsx";
import { downloadAttachment } from "../ui/download.ts";
import { formatBytes } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";
import { Exposed, MarkedNotice } from "./exposed.tsx";

/** Of all the notes on one file. A megabyte with a note on every other character takes a minute to draw. */
const MOST_NOTE_CHARACTERS = 20_000;

const notesOn = (text: string) => expose(text).flatMap((piece) => (piece.kind === "plain" ? [] : piece.note));

/** Even with a NUL, because a recipient may be given such a file as text. */
function asText(bytes: Uint8Array): string | null {
  try {
    return fromUtf8(bytes);
  } catch {
    return null;
  }
}

function openFile({ name, content_type, base64 }: HeldMail["attachments"][number]) {
  const bytes = fromBase64(base64);
  const text = asText(bytes);
  const notes = notesOn(text ?? "");
  const isRiddled = notes.join("").length > MOST_NOTE_CHARACTERS;
  return { name, content_type, bytes, text, isRiddled, marked: isRiddled ? 0 : notes.length };
}

function HeldFile({ name, content_type, bytes, text, isRiddled }: ReturnType<typeof openFile>) {
  return (
    <li className="stack tight">
      <div className="held-file">
        <p>
          <strong>
            <Exposed text={name} />
          </strong>{" "}
          <span className="hint">
            {content_type}, {formatBytes(bytes.length)}
          </span>
        </p>
        <Button
          icon={Download}
          aria-label={`Download ${name}`}
          onClick={() => downloadAttachment(name, bytes)}
        />
      </div>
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
export function HeldMessage({ mail }: { mail: HeldMail }) {
  const { domain } = useSession();
  const addresses = (handles: string[]) => handles.map((handle) => `${handle}@${domain}`).join(", ");
  const files = useMemo(() => mail.attachments.map(openFile), [mail]);
  const marked = useMemo(() => {
    const texts = [mail.subject, mail.body, ...files.map(({ name }) => name)];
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
        <dt>Subject</dt>
        <dd>
          <Exposed text={mail.subject} />
        </dd>
      </dl>
      <pre className="held-text">
        <Exposed text={mail.body} />
      </pre>
      {files.length > 0 && (
        <ul className="stack" aria-label="Attachments">
          {files.map((file) => (
            <HeldFile key={file.name} {...file} />
          ))}
        </ul>
      )}
    </>
  );
}
