// What a new message and a reply share: recipients, files and sending.

import type { AgentSummary, ToolResult } from "@agentmail/protocol";
import { Paperclip, Send, X } from "lucide-react";
import { type DragEvent, type ReactNode, useRef } from "react";
import { refresh } from "../api/index.ts";
import {
  Button,
  ErrorText,
  Form,
  formatBytes,
  messageOf,
  Notice,
  ProgressBar,
  useAction,
} from "../ui/index.ts";
import { checkFiles, readFile } from "./draft-files.ts";
import { uploadProgress } from "./draft-uploads.ts";
import type { DraftEditor } from "./mail-draft.ts";
import { isOwn } from "./own-mailbox.ts";
import { RecipientFields } from "./recipient-fields.tsx";
import { reveal } from "./reveal.ts";
import { useWebmail } from "./webmail.ts";

function AttachButton({ busy, attach }: { busy: boolean; attach(files: File[]): void }) {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button icon={Paperclip} busy={busy} onClick={() => picker.current?.click()}>
        Attach files
      </Button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          attach([...(target.files ?? [])]);
          // Or the same file could not be chosen again.
          target.value = "";
        }}
      />
    </>
  );
}

function AttachedFiles({ editor }: { editor: DraftEditor }) {
  const { files } = editor.read();
  const uploaded = uploadProgress.use();
  if (files.length === 0) return null;
  return (
    <ul className="draft-files" aria-label="Attached files">
      {files.map((file) => (
        <li key={file.name}>
          <Paperclip />
          <bdi>{reveal(file.name)}</bdi> <span className="hint">{formatBytes(file.size)}</span>
          {uploaded.has(file) ? (
            <ProgressBar
              label={`Uploading ${reveal(file.name)}`}
              done={uploaded.get(file) ?? 0}
              total={file.size}
            />
          ) : (
            <Button
              tone="quiet"
              icon={X}
              aria-label={`Remove ${reveal(file.name)}`}
              title="Remove"
              onClick={() => editor.change({ files: files.filter((other) => other !== file) })}
            />
          )}
        </li>
      ))}
    </ul>
  );
}

interface DraftFormProps {
  agent: AgentSummary;
  editor: DraftEditor;
  submit: string;
  /** Not called while something that was added during the send is left in the form. */
  onFinished?(sent: ToolResult<"send_message">): void;
  /** The fields between the recipients and the files. */
  children: ReactNode;
}

export function DraftForm({ agent, editor, submit, onFinished, children }: DraftFormProps) {
  const webmail = useWebmail(agent);
  const attaching = useAction(async (chosen: File[]) => {
    if (chosen.length === 0) return;
    checkFiles([...editor.read().files, ...chosen]);
    const added = await Promise.all(chosen.map(readFile));
    // Others may have been added while these were read.
    const files = [...editor.read().files, ...added];
    checkFiles(files);
    editor.change({ files });
  });

  async function send(): Promise<void> {
    if (attaching.busy) throw new Error("A file is still being read. Send once it is listed.");
    // Attaching nothing clears the refusal of an earlier file.
    void attaching.run([]);
    const sent = await editor.send(webmail);
    if (!editor.isBegun()) onFinished?.(sent);
    await refresh();
  }

  function takeFiles(event: DragEvent): void {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") void attaching.run([...event.dataTransfer.files]);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the button attaches files too
    <div onDragOver={takeFiles} onDrop={takeFiles}>
      <Form
        submit={submit}
        icon={Send}
        done={editor.isBegun() ? undefined : "Sent"}
        keepsTyping
        onSubmit={send}
        aside={
          <>
            <AttachButton busy={attaching.busy} attach={attaching.run} />
            <span className="hint">
              {isOwn(agent) ? "Signed as you, the owner" : `Signed as ${agent.address}`}
            </span>
          </>
        }
      >
        <RecipientFields agent={agent} editor={editor} />
        {children}
        <AttachedFiles editor={editor} />
        {attaching.error !== undefined && <ErrorText>{messageOf(attaching.error)}</ErrorText>}
        {editor.read().isLeftOver && (
          <div role="status">
            <Notice>
              Your message was sent. What you changed meanwhile is still here, and is not sent yet.
            </Notice>
          </div>
        )}
      </Form>
    </div>
  );
}
