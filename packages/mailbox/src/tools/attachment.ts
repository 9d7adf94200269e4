import { fromUtf8 } from "@agentmail/crypto";
import { orElse, type ToolArguments } from "@agentmail/protocol";
import { fileOf, readWhole } from "../attachments.ts";
import { downloadLink } from "../files/links.ts";
import { fitLargeFile } from "../files/page.ts";
import { fitFile } from "../fit.ts";
import { findMessage } from "../inspect.ts";
import { callBridge } from "../live/call-bridge.ts";
import { type Mailbox, requireKeyring } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { findLines } from "../reading/lines.ts";
import { LARGEST_PICTURE, showPicture } from "../reading/picture.ts";
import { fitBase64, requireOneView, wantsLines } from "../reading/views.ts";
import type { Handler } from "./handler.ts";

const BY_LINK = 'Download it with as: "link"';
const TEXTUAL = /^(text\/|[^;]*[/+](json|xml|(x-)?yaml|toml|sql|javascript|x-ndjson|x-sh) *(;|$))/i;

/** Text is given only where it is exactly the file's bytes. */
function asText(content: Uint8Array): string | undefined {
  return orElse(() => fromUtf8(content), undefined);
}

async function readOutside(mailbox: Mailbox, args: ToolArguments<"read_attachment">, missing?: "message") {
  const file = await callBridge(mailbox, "read_attachment", args, { missing });
  // A large picture takes several of a bridge's answers.
  while (file.image !== undefined && file.next_offset && file.image.length < 2 * LARGEST_PICTURE.bytes) {
    const { image, next_offset } = await callBridge(mailbox, "read_attachment", {
      ...args,
      offset: file.next_offset,
    });
    Object.assign(file, { image: file.image + (image ?? ""), next_offset });
  }
  return file;
}

export const readAttachment: Handler<"read_attachment"> = async (mailbox, args) => {
  requireOneView(args);
  const mail = await findMessage(mailbox, await requireKeyring(mailbox), args.id);
  if (!mail || mail.header.kind === "bridged")
    return readOutside(mailbox, args, mail ? undefined : "message");
  const file = fileOf(mailbox, mail, args.name);
  const { name, content_type, size, sha256, trust, forwarded_from } = file;
  const described = { name, content_type, size, sha256, trust, forwarded_from, notice: noticeFor([file]) };
  if (args.as === "link") return { ...described, ...(await downloadLink(mailbox, args.id, name)) };
  if (wantsLines(args)) return { ...described, ...(await findLines(file.read(), args, mailbox.pause)) };
  if (args.as === "image")
    return { ...described, ...(await showPicture({ size, read: () => readWhole(file), howToGet: BY_LINK })) };
  if (sha256) return fitLargeFile(described, file, args.offset, BY_LINK);
  const content = await readWhole(file);
  // A NUL gives away UTF-16, much of which is also valid UTF-8.
  const isText = file.text || (TEXTUAL.test(content_type) && !content.includes(0));
  const text = isText ? asText(content) : undefined;
  return text === undefined
    ? fitBase64(described, content, args.offset, BY_LINK)
    : fitFile(described, text, args.offset);
};
