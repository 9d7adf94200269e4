import { HUMAN, type WebmailMessage } from "@agentmail/protocol";
import { Check, X } from "lucide-react";
import { use } from "react";
import { account, agentPath, refresh } from "../api/index.ts";
import { Unanswered } from "../mail/own-mailbox.ts";
import { ActionButton } from "../ui/index.ts";

/** For a task that an agent gave its human. A reply alone does not finish one. */
export function TaskButtons({ message: { id, task } }: { message: WebmailMessage }) {
  if (!task || !use(Unanswered)?.includes(id)) return null;
  const finish = (action: "done" | "fail") => () =>
    account("POST", agentPath(HUMAN, "/tools/update_task"), { id, action }).then(refresh);
  return (
    <div className="actions">
      <ActionButton icon={Check} action={finish("done")}>
        Mark as done
      </ActionButton>
      <ActionButton icon={X} action={finish("fail")}>
        Mark as failed
      </ActionButton>
    </div>
  );
}
