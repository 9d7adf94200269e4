// All that an owner reads of one pending request.
import { countGaps } from "@agentmail/approvals";
import type { ApprovalDetail } from "@agentmail/protocol";
import { counted, Notice } from "../ui/index.ts";
import { AnsweredMessage } from "./answered-message.tsx";
import { isForBridge, RealAccountNotice } from "./bridge-request.tsx";
import { asShown } from "./edits.ts";
import { HeldAction } from "./held-action.tsx";
import { HeldMessage } from "./held-message.tsx";
import { TextEditor } from "./text-editor.tsx";

const isDraft = ({ action, tool }: ApprovalDetail) => action?.editable === true || tool === "rule_reply";

export const gapsIn = (request: ApprovalDetail) =>
  isDraft(request) ? countGaps(request.action?.text ?? "") : 0;

interface Props {
  request: ApprovalDetail;
  edit: string | undefined;
  isLocked: boolean;
  onEdit(text: string | undefined): void;
}

export function Proposal({ request, ...editing }: Props) {
  const shown = asShown(request, editing.edit).request;
  const { request_id: id, mail, action, becoming_contacts } = shown;
  const gaps = gapsIn(shown);
  return (
    <>
      {isForBridge(request) && <RealAccountNotice request={request} />}
      {mail?.in_reply_to && mail.thread_id && (
        <AnsweredMessage handle={mail.from} thread={mail.thread_id} id={mail.in_reply_to} />
      )}
      {mail && <HeldMessage requestId={id} mail={mail} />}
      {action && (
        <HeldAction requestId={id} action={action} isDraft={isDraft(request)}>
          {action.editable && <TextEditor original={request.action?.text ?? ""} {...editing} />}
        </HeldAction>
      )}
      <div className="attention" aria-live="polite">
        {gaps > 0 && (
          <Notice tone="warning">
            The text still has {counted(gaps, "gap")}, marked above.{" "}
            {action?.editable ? "Edit it" : "Ask for changes"} before you approve.
          </Notice>
        )}
      </div>
      {becoming_contacts.length > 0 && (
        <Notice>
          Once this is sent, the agent can write to {becoming_contacts.join(", ")} without asking again.
        </Notice>
      )}
    </>
  );
}
