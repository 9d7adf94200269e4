import {
  type AgentSummary,
  type Alias,
  aliasNameOf,
  type Correspondent,
  HUMAN,
  withoutDomain,
} from "@agentmail/protocol";
import { UserPlus } from "lucide-react";
import { useId, useState } from "react";
import { agentPath, useItems, useNamedList } from "../api/index.ts";
import { Button, Field, useDebounced } from "../ui/index.ts";
import type { DraftEditor } from "./mail-draft.ts";

const useAliases = () => useItems<Alias>("/aliases").data ?? [];

function Suggestions({ id, handle, typed }: { id: string; handle: string; typed: string }) {
  const aliases = useAliases();
  const siblings =
    useNamedList<AgentSummary>("/agents", {
      query: useDebounced(withoutDomain(typed).trim().slice(0, 100)),
    }).data ?? [];
  const isPerson = handle === HUMAN;
  const known =
    useNamedList<Correspondent>(agentPath(handle, "/contacts"), { enabled: !isPerson }).data ?? [];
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

/** The field may be too narrow for its list, and a bare name is an alias before it is a handle. */
function spellOut(list: string, aliases: Alias[], sender: string): string | undefined {
  const entries = list.split(/[,;]/).flatMap((entry) => entry.trim() || []);
  const spelled = entries.map((entry) => {
    const members = aliases.find(({ name }) => name === aliasNameOf(entry))?.members;
    if (!members) return entry;
    const others = members.length > 1 ? members.filter((member) => member !== sender) : members;
    return `${others.join(", ") || "nobody"} (your alias ${entry})`;
  });
  return entries.length > 1 || spelled[0] !== entries[0] ? `Goes to ${spelled.join(", ")}.` : undefined;
}

export function RecipientFields({ agent, editor }: { agent: AgentSummary; editor: DraftEditor }) {
  const list = useId();
  const aliases = useAliases();
  const [typed, setTyped] = useState("");
  const draft = editor.read();
  const [isOpen, setIsOpen] = useState(false);
  // An answer to one's own agent is mostly typed on a phone, where these would push its text off the screen.
  if (!isOpen && agent.handle === HUMAN && draft.to === draft.answers?.from && draft.cc === "") {
    return (
      <div className="actions">
        <Button icon={UserPlus} onClick={() => setIsOpen(true)}>
          Add recipients
        </Button>
      </div>
    );
  }
  const addresses = (name: "to" | "cc") => ({
    name,
    list,
    verbatim: true,
    value: draft[name],
    hint: spellOut(draft[name], aliases, agent.address),
    onText(text: string) {
      editor.change({ [name]: text });
      setTyped(text);
      setIsOpen(true);
    },
  });
  return (
    <>
      <Field
        label="To"
        placeholder="Addresses or aliases, with commas"
        required
        autoFocus={!draft.answers || isOpen}
        {...addresses("to")}
      />
      <Field label="Cc" placeholder="Optional" {...addresses("cc")} />
      <Suggestions id={list} handle={agent.handle} typed={typed} />
    </>
  );
}
