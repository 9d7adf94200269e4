import type { AgentSummary, WebmailMessage } from "@agentmail/protocol";
import { Reply, ReplyAll } from "lucide-react";
import { Button } from "../ui/index.ts";
import { draftEditor } from "./mail-draft.ts";
import { blankReply, canAnswer, recipientsOf, replyName } from "./replies.ts";

export function ReplyButtons({
  agent,
  message,
  onPick,
}: {
  agent: AgentSummary;
  message: WebmailMessage;
  onPick(id: string): void;
}) {
  if (!canAnswer(message)) return null;
  const direct = recipientsOf(agent, message);
  const all = recipientsOf(agent, message, true);
  function answer(recipients: typeof direct): void {
    draftEditor(replyName(agent, message.id), blankReply(agent, message)).change(recipients);
    onPick(message.id);
  }
  return (
    <div className="actions">
      <Button icon={Reply} onClick={() => answer(direct)}>
        Reply
      </Button>
      {(all.to !== direct.to || all.cc !== "") && (
        <Button icon={ReplyAll} onClick={() => answer(all)}>
          Reply to all
        </Button>
      )}
    </div>
  );
}
