import { HUMAN } from "@agentmail/protocol";
import { Plus } from "lucide-react";
import { useState } from "react";
import { account, agentPath, newAttempt, refresh } from "../api/index.ts";
import { DialogButton, Field, Form, type Values } from "../ui/index.ts";

function TaskForm({ close }: { close(): void }) {
  // One key for as long as the dialog is open, so that pressing again after a lost answer hands out one task.
  const [idempotency_key] = useState(newAttempt);
  async function send({ to, subject, body }: Values) {
    const task = { to, subject, body: body || subject, task: true, idempotency_key };
    await account("POST", agentPath(HUMAN, "/tools/send_message"), task);
    await refresh();
    close();
  }
  return (
    <Form submit="Hand out" onSubmit={send}>
      <Field name="subject" label="Task" placeholder="Fix the failing build" />
      <Field name="body" label="Details" rows={5} hint="Optional. An agent has none of your context." />
      <Field
        name="to"
        label="Who may take it"
        defaultValue="everyone"
        verbatim
        hint="Your agents' handles, separated by commas. The first to claim it holds it."
      />
    </Form>
  );
}

export function HandOutButton() {
  return (
    <DialogButton label="New task" button={{ tone: "primary", icon: Plus }} title="Hand out a task">
      {(close) => <TaskForm close={close} />}
    </DialogButton>
  );
}
