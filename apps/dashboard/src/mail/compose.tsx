import { type AgentSummary, type Alias, type Correspondent, withoutDomain } from "@agentmail/protocol";
import { Send, SquarePen } from "lucide-react";
import { useId, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { refresh, useAccountQuery, useNamedList } from "../api/queries.ts";
import { agentPath } from "../api/request.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, Form, type Values } from "../ui/form.tsx";
import { useDebounced } from "../ui/use-debounced.ts";
import { draftField, sendDraft } from "./drafts.ts";
import { OpenMailForm } from "./open-mail-form.tsx";
import { useWebmail } from "./webmail.ts";

function Suggestions({ id, handle, typed }: { id: string; handle: string; typed: string }) {
  const aliases = useAccountQuery<{ items: Alias[] }>("/aliases").data?.items ?? [];
  const siblings =
    useNamedList<AgentSummary>("/agents", {
      query: useDebounced(withoutDomain(typed).trim().slice(0, 100)),
    }).data ?? [];
  const known = useNamedList<Correspondent>(agentPath(handle, "/contacts")).data ?? [];
  const reachable = [...siblings, ...known.filter(({ deleted }) => !deleted)];
  const names = new Set([...aliases.map(({ name }) => name), ...reachable.map(({ address }) => address)]);
  return (
    <datalist id={id}>
      {[...names].map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

function ComposeForm({ agent, close }: { agent: AgentSummary; close(): void }) {
  const webmail = useWebmail(agent);
  const list = useId();
  const [typed, setTyped] = useState("");
  const draft = `${agent.handle} new`;
  if (webmail.closed) {
    return (
      <>
        <p>Its mail is sealed and signed in this browser, which needs the passphrase.</p>
        <OpenMailForm handle={agent.handle} />
      </>
    );
  }

  async function send({ to, cc, subject, body }: Values): Promise<void> {
    const sent = await sendDraft(webmail, draft, "send_message", { to, cc, subject, body });
    close();
    navigate(agentPath(agent.handle, sent.status === "stored" ? `/sent/${sent.thread_id}` : "/sent"));
    await refresh();
  }
  const to = draftField(draft, "to");
  return (
    <Form
      submit="Send"
      icon={Send}
      onSubmit={send}
      aside={<span className="hint">Signed as {agent.address}</span>}
    >
      <Field
        label="To"
        list={list}
        placeholder="Addresses or aliases, with commas"
        required
        verbatim
        autoFocus
        {...to}
        onText={(text) => {
          to.onText(text);
          setTyped(text);
        }}
      />
      <Field label="Cc" list={list} placeholder="Optional" verbatim {...draftField(draft, "cc")} />
      <Suggestions id={list} handle={agent.handle} typed={typed} />
      <Field label="Subject" required {...draftField(draft, "subject")} />
      <Field label="Message" rows={8} placeholder="Markdown works" required {...draftField(draft, "body")} />
    </Form>
  );
}

export function ComposeButton({ agent }: { agent: AgentSummary }) {
  return (
    <DialogButton label="Compose" button={{ tone: "primary", icon: SquarePen }} title="New message" wide>
      {(close) => <ComposeForm agent={agent} close={close} />}
    </DialogButton>
  );
}
