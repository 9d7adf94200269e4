import { type AgentSummary, MailError } from "@agentmail/protocol";
import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ComponentProps, useEffect, useRef, useState } from "react";
import { account, useSession } from "../api/index.ts";
import { openKeys } from "../keys-worker/client.ts";
import { useWebmails } from "../mail/webmail.ts";
import {
  Card,
  counted,
  DialogButton,
  download,
  Field,
  Form,
  Loaded,
  Notice,
  type Values,
} from "../ui/index.ts";
import { exportMail, fetchMailboxes } from "./export-mail.ts";
import { ExportOutcome } from "./export-outcome.tsx";

const fieldOf = ({ handle }: AgentSummary) => `passphrase of ${handle}`;

/** Opens each agent whose passphrase was typed. A wrong one stops the export. */
async function openTyped(agents: AgentSummary[], values: Values, isClosed: (agent: AgentSummary) => boolean) {
  for (const agent of agents) {
    const passphrase = values[fieldOf(agent)];
    if (!passphrase) continue;
    await openKeys(agent.handle, passphrase).catch((error) => {
      throw error instanceof MailError && error.field ? error.about(fieldOf(agent)) : error;
    });
    if (isClosed(agent))
      throw new Error(`The keys of ${agent.address} have just changed. Close this, and export again.`);
  }
}

function ExportForm({ agents }: { agents: AgentSummary[] }) {
  const accountName = useSession().account?.name ?? "";
  const webmailOf = useWebmails();
  const [count, setCount] = useState<number | null>(null);
  const [outcome, setOutcome] = useState<ComponentProps<typeof ExportOutcome> | null>(null);
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const local = agents.filter(({ custody }) => custody === "local");
  const isClosed = (agent: AgentSummary) => webmailOf(agent).closed;
  const locked = agents.filter((agent) => agent.custody === "passphrase" && isClosed(agent));

  async function run(values: Values): Promise<void> {
    running.current = new AbortController();
    const { signal } = running.current;
    setOutcome(null);
    try {
      await openTyped(locked, values, isClosed);
      const { result, parts } = await exportMail({
        accountName,
        agents,
        webmailOf,
        onProgress: setCount,
        signal,
      });
      download(`agentmail-${new Date().toISOString().slice(0, 10)}.json`, "application/json", parts);
      const recording = account("POST", "/activity/exports", { complete: result.complete });
      const isRecorded = await recording.then(() => true).catch(() => false);
      setOutcome({ ...result, isRecorded });
    } finally {
      setCount(null);
    }
  }
  return (
    <>
      <p>
        One JSON file with the mail that you and your agents have received and sent. The file is not
        encrypted.
      </p>
      <p className="hint">
        Mail from a bridge is included as its copy here: long texts are cut, and files only listed.
      </p>
      {local.length > 0 && !outcome && (
        <Notice tone="warning">Mail in local custody is left out: only its machine can open it.</Notice>
      )}
      <Form
        submit="Download"
        icon={Download}
        interruptible
        onSubmit={run}
        aside={count !== null && <span className="hint">{counted(count, "message")} so far</span>}
      >
        {locked.map((agent) => (
          <Field
            key={agent.handle}
            name={fieldOf(agent)}
            label={`Passphrase of ${agent.address}`}
            type="password"
            hint="Without it, this agent's mail is left out."
          />
        ))}
      </Form>
      <div role="status" className="form">
        {outcome && <ExportOutcome {...outcome} />}
      </div>
    </>
  );
}

function ExportContent() {
  const query = useQuery({ queryKey: ["all agents"], queryFn: fetchMailboxes, gcTime: 0 });
  return <Loaded query={query}>{(agents) => <ExportForm agents={agents} />}</Loaded>;
}

export function ExportCard() {
  return (
    <Card
      title="Export your mail"
      description="Your own and your agents' mail, in one file. Nothing is marked read."
      action={
        <DialogButton label="Export" button={{ icon: Download }} title="Export your mail">
          {() => <ExportContent />}
        </DialogButton>
      }
    />
  );
}
