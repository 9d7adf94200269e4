import { HUMAN, type TeamTask } from "@agentmail/protocol";
import { Link } from "wouter";
import { account, agentPath, useSession } from "../api/index.ts";
import { TaskState } from "../mail/message-state.tsx";
import { Badge, FormButton, Row, When } from "../ui/index.ts";

const SINCE = {
  open: "Open since",
  claimed: "Claimed",
  done: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};
const STUCK = { unclaimed: "Nobody has claimed it", silent: "Its holder is silent", unanswered: "No answer" };

/** An agent of another relay keeps its domain, since both may have an alice. */
function shorten(address: string, ownDomain: string): string {
  const [handle = address, domain] = address.split("@");
  if (domain !== ownDomain) return address;
  return handle === HUMAN ? "you" : handle;
}

function listOf(names: string[]): string {
  return names.length > 4 ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more` : names.join(", ");
}

function pathOf({ copy, thread_id, state }: TeamTask): string {
  if (copy.handle === HUMAN && !copy.outgoing && state === "open") return `/inbox/questions/${thread_id}`;
  if (copy.handle === HUMAN) return `/inbox/${copy.outgoing ? "sent" : "received"}/${thread_id}`;
  return agentPath(copy.handle, `/${copy.outgoing ? "sent" : "inbox"}/${thread_id}`);
}

function Facts({ task }: { task: TeamTask }) {
  const { from, to, state, holder, stuck, updated_at, holder_last_seen_at } = task;
  const { domain } = useSession();
  const nameOf = (address: string) => shorten(address, domain);
  return (
    <span className="dotted">
      <span>From {nameOf(from)}</span>
      <span>{holder ? `Holder: ${nameOf(holder)}` : `To ${listOf(to.map(nameOf))}`}</span>
      <When label={stuck === "unanswered" ? "Asked" : SINCE[state]} value={updated_at} />
      {state === "claimed" && holder_last_seen_at && <When label="Holder seen" value={holder_last_seen_at} />}
    </span>
  );
}

export function TaskRow({ task }: { task: TeamTask }) {
  const { id, subject, state, holder, stuck, can_release, can_cancel } = task;
  const name = subject ?? `Sealed ${stuck === "unanswered" ? "question" : "task"} ${id.slice(-6)}`;
  const act = (action: string) => () => account("POST", `/team/tasks/${id}/${action}`, {});
  return (
    <Row
      title={
        <>
          <Link href={pathOf(task)}>
            <bdi>{name}</bdi>
          </Link>
          {stuck ? <Badge tone="warning">{STUCK[stuck]}</Badge> : <TaskState state={state} />}
        </>
      }
      detail={<Facts task={task} />}
    >
      {(can_release || can_cancel) && (
        <>
          {can_release && (
            <FormButton
              label="Release"
              button={{ "aria-label": `Release ${name}`, tone: "plain" }}
              title="Release this task?"
              submit="Release task"
              onSubmit={act("release")}
            >
              <p>
                “<bdi>{name}</bdi>” is open again, for any of its agents to claim. {holder} is told that it
                has lost the task, but may work on until its next call.
              </p>
            </FormButton>
          )}
          {can_cancel && (
            <FormButton
              label="Cancel"
              button={{ "aria-label": `Cancel ${name}`, tone: "plain" }}
              tone="danger"
              title="Cancel this task?"
              submit="Cancel task"
              dismiss="Keep it"
              onSubmit={act("cancel")}
            >
              <p>
                “<bdi>{name}</bdi>” ends for good, and the agents that it concerns are told.
              </p>
            </FormButton>
          )}
        </>
      )}
    </Row>
  );
}
