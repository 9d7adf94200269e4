import type { ApprovalDetail } from "@agentmail/protocol";
import { Fingerprint } from "lucide-react";
import { refresh } from "../api/index.ts";
import { PasskeyObstacle } from "../sign-in/passkeys.tsx";
import {
  ActionButton,
  Button,
  ErrorText,
  Field,
  FormButton,
  messageOf,
  Notice,
  Time,
  useAction,
} from "../ui/index.ts";
import { approve, reject } from "./answers.ts";
import { BridgePasskeys, isForBridge } from "./bridge-request.tsx";
import { NO_NEW_DRAFT } from "./bridge-words.ts";
import { asShown, useEdit } from "./edits.ts";
import { Proposal } from "./proposal.tsx";

function AskForChanges({ request: { request_id, tool, takes_note } }: { request: ApprovalDetail }) {
  // Nobody would read the note.
  if (!takes_note || tool === "start_rule" || tool === "enable_telegram") return null;
  const hint =
    tool === "rule_reply"
      ? "This draft is rejected, and the rule writes a new one with your note."
      : "This request is rejected. The agent gets your note, and can ask again.";
  return (
    <FormButton
      label="Ask for changes"
      title="Ask for changes"
      submit="Send note"
      onSubmit={({ note }) => reject(request_id, note)}
    >
      <Field name="note" label="Note" rows={4} required hint={hint} />
    </FormButton>
  );
}

/** The two ways to say no. */
export function Refusals({ request }: { request: ApprovalDetail }) {
  return (
    <>
      <AskForChanges request={request} />
      <ActionButton tone="danger" action={() => reject(request.request_id).then(refresh)}>
        Reject
      </ActionButton>
    </>
  );
}

export function Decision({ request }: { request: ApprovalDetail }) {
  const { request_id: id, expires_at, passkeys } = request;
  const [edit, setEdit] = useEdit(id);
  const shown = asShown(request, edit);
  const approval = useAction<void>(() => approve(shown));
  return (
    <>
      <Proposal request={request} edit={edit} isLocked={approval.busy} onEdit={setEdit} />
      <PasskeyObstacle />
      {isForBridge(request) ? (
        <BridgePasskeys request={request} />
      ) : (
        passkeys.length === 0 && <Notice tone="warning">Approving takes a passkey. Add one first.</Notice>
      )}
      <div className="actions decision">
        {passkeys.length > 0 && (
          <Button tone="primary" icon={Fingerprint} busy={approval.busy} onClick={() => approval.run()}>
            {shown.isEdited ? "Approve the edited text" : "Approve"}
          </Button>
        )}
        {approval.error !== undefined && <ErrorText>{messageOf(approval.error)}</ErrorText>}
        <Refusals request={request} />
      </div>
      {!request.takes_note && <p className="hint">{NO_NEW_DRAFT} You can still edit this one.</p>}
      {expires_at && (
        <p className="hint">
          It expires at <Time value={expires_at} exact />.
        </p>
      )}
    </>
  );
}
