import { type AgentSummary, counted, type StuckWork } from "@agentmail/protocol";
import { Link } from "wouter";
import { account, agentPath, refresh, useAccountQuery } from "../api/index.ts";
import { ActionButton, Badge, Card, Loaded, Row, Time } from "../ui/index.ts";
import { TaskRow } from "./task-row.tsx";

function AgentRows({ agent: { handle, loop, refusing } }: { agent: AgentSummary }) {
  const title = (trouble: string) => (
    <>
      <Link href={agentPath(handle)}>{handle}</Link>
      <Badge tone="bad">{trouble}</Badge>
    </>
  );
  return (
    <>
      {loop && (
        <Row
          title={title("Loop stopped")}
          detail={
            <>
              The loop brake stopped its mail to {loop.to} <Time value={loop.at} />. Look at what it sent.
            </>
          }
        >
          <ActionButton action={() => account("DELETE", agentPath(handle, "/loop")).then(refresh)}>
            Let it go on
          </ActionButton>
        </Row>
      )}
      {refusing && (
        <Row
          title={title("Mailbox full")}
          detail={
            <>
              It refused mail from {refusing.from} <Time value={refusing.at} />. Delete some of its mail.
            </>
          }
        />
      )}
    </>
  );
}

function StuckRows({ tasks, more_tasks, agents, approvals_waiting }: StuckWork) {
  if (tasks.length + agents.length + approvals_waiting === 0)
    return <p className="hint">Nothing is stuck.</p>;
  return (
    <ul className="rows">
      {approvals_waiting > 0 && (
        <Row
          title={
            <>
              <Link href="/approvals">{counted(approvals_waiting, "request")}</Link>
              <Badge tone="warning">Waiting for your approval</Badge>
            </>
          }
        />
      )}
      {agents.map((agent) => (
        <AgentRows key={agent.handle} agent={agent} />
      ))}
      {tasks.map((task) => (
        <TaskRow key={task.id} task={task} />
      ))}
      {more_tasks && <li className="row hint">More is stuck. These have waited longest.</li>}
    </ul>
  );
}

export function StuckCard() {
  const stuck = useAccountQuery<StuckWork>("/team/stuck", { live: true });
  return (
    <Card title="Stuck">
      <Loaded query={stuck}>{(work) => <StuckRows {...work} />}</Loaded>
    </Card>
  );
}
