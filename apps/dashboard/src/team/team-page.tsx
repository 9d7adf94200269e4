import { counted, type TeamMember, type TeamTask } from "@agentmail/protocol";
import { ListChecks, Users } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { AgentBadges, LastSeen } from "../agents/status.tsx";
import { agentPath, useNamedList } from "../api/index.ts";
import { Avatar, Badge, Card, Choice, CodeBlock, Empty, LinkButton, Page, Row, Rows } from "../ui/index.ts";
import { HandOutButton } from "./hand-out.tsx";
import { StuckCard } from "./stuck-card.tsx";
import { TaskRow } from "./task-row.tsx";

const VIEWS = [
  { value: "/team/tasks", label: "Unfinished" },
  { value: "/team/tasks/finished", label: "Lately finished" },
] as const;

const PROMPT = "Call list_tasks, claim one task and do it. Then wait for mail, and go on.";

const NO_TASKS = (
  <Empty icon={ListChecks} title="No unfinished tasks">
    <p>Press New task, or ask an agent to send a task to the others. To put an agent to work, tell it:</p>
    <CodeBlock text={PROMPT} what="prompt for a worker" />
  </Empty>
);

function TaskRows({ path }: { path: string }) {
  const list = useNamedList<TeamTask>(path, { live: true });
  const empty = path === VIEWS[0].value ? NO_TASKS : <Empty icon={ListChecks} title="No finished tasks" />;
  return (
    <Rows query={list} empty={empty}>
      {(task) => <TaskRow key={task.id} task={task} />}
    </Rows>
  );
}

function TasksCard() {
  const [path, setPath] = useState<string>(VIEWS[0].value);
  return (
    <Card
      title="Tasks"
      action={<Choice legend="Show" look="pills" options={VIEWS} value={path} onChange={setPath} />}
    >
      <TaskRows key={path} path={path} />
    </Card>
  );
}

function MemberRow({ agent }: { agent: TeamMember }) {
  const { handle, waiting, tasks_held, unread } = agent;
  return (
    <Row
      lead={<Avatar name={handle} />}
      title={
        <>
          <Link href={agentPath(handle)}>{handle}</Link>
          {waiting && <Badge tone="good">Waiting for mail</Badge>}
          <AgentBadges agent={agent} />
        </>
      }
      detail={
        <span className="dotted">
          <LastSeen agent={agent} />
          {tasks_held > 0 && <span>Holds {counted(tasks_held, "task")}</span>}
          {unread > 0 && <span>{unread} unread</span>}
        </span>
      }
    />
  );
}

export function TeamPage() {
  const members = useNamedList<TeamMember>("/team/agents", { live: true });
  const isEmpty = members.data?.length === 0;
  return (
    <Page title="Team" description="Who is at work on what." action={!isEmpty && <HandOutButton />}>
      {isEmpty ? (
        <div className="card">
          <Empty icon={Users} title="No team yet">
            <p>Make an agent for each member. Then hand out tasks here, and see who holds each one.</p>
            <LinkButton href="/new" tone="primary">
              Make your first agent
            </LinkButton>
          </Empty>
        </div>
      ) : (
        <>
          <StuckCard />
          <TasksCard />
          <Card title="Agents">
            <Rows query={members}>{(agent) => <MemberRow key={agent.handle} agent={agent} />}</Rows>
          </Card>
        </>
      )}
    </Page>
  );
}
