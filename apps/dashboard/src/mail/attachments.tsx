import { fromBase64 } from "@agentmail/crypto";
import type { WebmailMessage } from "@agentmail/protocol";
import { Paperclip } from "lucide-react";
import { ActionButton } from "../ui/button.tsx";
import { downloadAttachment } from "../ui/download.ts";
import { formatBytes } from "../ui/format.ts";
import { reveal } from "./reveal.ts";
import type { Webmail } from "./webmail.ts";

export function Attachments({
  webmail,
  message: { id, attachments, trimmed },
}: {
  webmail: Webmail;
  message: WebmailMessage;
}) {
  if (attachments.length === 0) return null;
  if (trimmed) {
    return (
      <p className="hint">
        Files removed to make room: <bdi>{attachments.map(({ name }) => reveal(name)).join(", ")}</bdi>
      </p>
    );
  }
  const save = async (name: string) =>
    downloadAttachment(name, fromBase64(await webmail.attachment(id, name)));
  return (
    <ul className="actions attachments" aria-label="Attachments">
      {attachments.map(({ name, size }) => (
        <li key={name}>
          <ActionButton icon={Paperclip} title="Download" action={() => save(name)}>
            <bdi>{reveal(name)}</bdi> <span className="hint">{formatBytes(size)}</span>
          </ActionButton>
        </li>
      ))}
    </ul>
  );
}
