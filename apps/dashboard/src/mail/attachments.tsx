import type { WebmailMessage } from "@agentmail/protocol";
import { Paperclip } from "lucide-react";
import { DownloadButton, formatBytes } from "../ui/index.ts";
import { reveal } from "./reveal.ts";
import type { Webmail } from "./webmail.ts";

export function Attachments({
  webmail,
  message: { id, from, attachments, trimmed, forwarded },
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
  return (
    <ul className="actions attachments" aria-label="Attachments">
      {attachments.map(({ name, size, forwarded_from: author = from }) => (
        <li key={name}>
          <DownloadButton
            icon={Paperclip}
            name={name}
            size={size}
            fetchFile={(onProgress) => webmail.download(id, { name, size }, onProgress)}
          >
            <bdi>{reveal(name)}</bdi> <span className="hint">{formatBytes(size)}</span>
          </DownloadButton>
          {forwarded && <p className="hint">{author ? `From ${reveal(author)}` : "Author not verified"}</p>}
        </li>
      ))}
    </ul>
  );
}
