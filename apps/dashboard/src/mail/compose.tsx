import type { AgentSummary } from "@agentmail/protocol";
import { SquarePen } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { DialogButton, Field } from "../ui/index.ts";
import { DraftForm } from "./draft-form.tsx";
import { BLANK, draftEditor, useDrafts } from "./mail-draft.ts";
import { OpenMailForm } from "./open-mail-form.tsx";
import { folderPath } from "./own-mailbox.ts";
import { useWebmail } from "./webmail.ts";

function ComposeForm({ agent, close }: { agent: AgentSummary; close(): void }) {
  useDrafts();
  if (useWebmail(agent).closed) {
    return (
      <>
        <p>Its mail is sealed and signed in this browser, which needs the passphrase.</p>
        <OpenMailForm handle={agent.handle} />
      </>
    );
  }
  const editor = draftEditor(`${agent.handle} new`, BLANK);

  return (
    <DraftForm
      agent={agent}
      editor={editor}
      submit="Send"
      onFinished={(sent) => {
        close();
        navigate(folderPath(agent, "sent") + (sent.status === "stored" ? `/${sent.thread_id}` : ""));
      }}
    >
      <Field {...editor.field("subject")} label="Subject" required />
      <Field {...editor.field("body")} label="Message" rows={8} placeholder="Markdown works" required />
    </DraftForm>
  );
}

export function ComposeButton({ agent }: { agent: AgentSummary }) {
  return (
    <DialogButton label="Compose" button={{ tone: "primary", icon: SquarePen }} title="New message" wide>
      {(close) => <ComposeForm agent={agent} close={close} />}
    </DialogButton>
  );
}
