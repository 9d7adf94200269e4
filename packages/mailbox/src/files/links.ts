// The tools that give an address for a file, so that it need not pass through a model.
import { newFileId } from "@agentmail/crypto";
import { forbidden, formatTime } from "@agentmail/protocol";
import { type Mailbox, requireKeyring } from "../mailbox.ts";
import type { Handler } from "../tools/handler.ts";

/** A sender chose the name, so it has to stay one word in a shell. */
const shellWord = (text: string) => (/^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

const useTheCommand = ({ profile, handle }: Mailbox, command: string) =>
  forbidden(
    `Your keys are on this machine, and a link would show the file to the relay. In a shell, run: agentmail ${command} --profile ${shellWord(profile ?? handle)}`,
  );

export const uploadLink: Handler<"upload_file"> = async (mailbox, { name, content_type }) => {
  if (!mailbox.links)
    throw useTheCommand(mailbox, `send TO BODY --subject SUBJECT --attach=${shellWord(name)}`);
  // The upload will need them, and only this call can tell a model that they are locked.
  await requireKeyring(mailbox);
  const id = newFileId(mailbox.primitives);
  const { url, expiresAt } = await mailbox.links({ upload: { id, name, contentType: content_type } });
  return { file_id: id, upload_url: url, expires_at: formatTime(expiresAt) };
};

export async function downloadLink(mailbox: Mailbox, id: string, name: string) {
  if (!mailbox.links) throw useTheCommand(mailbox, `read ${id} --save=${shellWord(name)}`);
  const { url, expiresAt } = await mailbox.links({ download: { id, name } });
  return { download_url: url, expires_at: formatTime(expiresAt) };
}
