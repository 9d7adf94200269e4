import {
  type ActivityEntry,
  type AgentSummary,
  type ActivityPage as Entries,
  isHandle,
  withoutDomain,
} from "@agentmail/protocol";
import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import {
  Bot,
  Cable,
  History,
  KeyRound,
  type LucideIcon,
  Mail,
  ShieldCheck,
  UserRound,
  Users,
} from "lucide-react";
import { useId, useState } from "react";
import { useSearchParams } from "wouter";
import { useNamedList } from "../api/queries.ts";
import { account, withQuery } from "../api/request.ts";
import { Field } from "../ui/form.tsx";
import { More, Page, Row, RowIcon } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { useDebounced } from "../ui/use-debounced.ts";
import { describeAction, describeActor } from "./describe.ts";

const KINDS = {
  mail: "Mail",
  approvals: "Approvals",
  agents: "Agents",
  keys: "Keys",
  contacts: "Contacts",
  bridges: "Bridges",
  account: "Account",
};
const ACTORS = { agents: "Agents and bridges", people: "People", relay: "The relay" };
const ICONS: Record<string, LucideIcon> = {
  message: Mail,
  approval: ShieldCheck,
  agent: Bot,
  api_key: KeyRound,
  key: KeyRound,
  keychain: KeyRound,
  contact: Users,
  alias: Users,
  bridge: Cable,
};

/** The start of a day in the reader's own zone, some days on. */
function startOf(day: string | null, daysOn = 0): string | undefined {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + daysOn);
  return time.getFullYear() >= 1970 && time.getFullYear() < 9999 ? time.toISOString() : undefined;
}

/** The filters live in the address, so that a view can be bookmarked. */
function useFilter(name: string) {
  const [params, setParams] = useSearchParams();
  function set(value: string): void {
    const next = new URLSearchParams(params);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  }
  return [params.get(name) ?? "", set] as const;
}

function SelectFilter({
  name,
  label,
  all,
  options,
}: {
  name: string;
  label: string;
  all: string;
  options: [string, string][];
}) {
  const id = useId();
  const [value, set] = useFilter(name);
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <div className="control">
        <select id={id} value={value} onChange={(event) => set(event.target.value)}>
          <option value="">{all}</option>
          {options.map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      </div>
    </div>
  );
}

/** Typed, because it may be another account's agent, a deleted one, or one of thousands. */
function AgentFilter() {
  const list = useId();
  const [value, set] = useFilter("agent");
  const [typed, setTyped] = useState(value);
  const agents = useNamedList<AgentSummary>("/agents", { query: useDebounced(typed) }).data ?? [];
  function onText(text: string): void {
    const handle = withoutDomain(text.trim().toLowerCase());
    setTyped(handle);
    set(isHandle(handle) ? handle : "");
  }
  return (
    <div>
      <Field
        name="agent"
        label="Agent"
        placeholder="All agents"
        list={list}
        maxLength={100}
        defaultValue={value}
        verbatim
        onText={onText}
      />
      <datalist id={list}>
        {agents.map(({ handle }) => (
          <option key={handle} value={handle} />
        ))}
      </datalist>
    </div>
  );
}

function DayFilter({ name, label }: { name: string; label: string }) {
  const [value, set] = useFilter(name);
  return <Field name={name} label={label} type="date" defaultValue={value} onText={set} />;
}

function EntryRow({ entry }: { entry: ActivityEntry }) {
  const subject = entry.action.replace(/\..*/, "");
  return (
    <Row
      lead={<RowIcon icon={ICONS[subject] ?? UserRound} />}
      title={describeAction(entry)}
      detail={
        <span className="dotted">
          {entry.handle && <span>{entry.handle}</span>}
          <span>
            by <bdi>{describeActor(entry)}</bdi>
          </span>
          {subject === "message" && <span className="mono">{entry.target?.slice(0, 8)}</span>}
        </span>
      }
    >
      <span className="hint">
        <Time value={entry.at} exact />
      </span>
    </Row>
  );
}

export function ActivityPage() {
  const [params] = useSearchParams();
  const filter = {
    agent: params.get("agent"),
    kind: params.get("kind"),
    by: params.get("by"),
    since: startOf(params.get("from")),
    until: startOf(params.get("to"), 1),
  };
  const query = useInfiniteQuery({
    queryKey: ["/activity", filter],
    queryFn: ({ pageParam }) =>
      account<Entries>("GET", withQuery("/activity", { ...filter, before: pageParam })),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => page.next_before,
    select: ({ pages }) => pages.flatMap(({ entries }) => entries),
    placeholderData: keepPreviousData,
  });
  return (
    <Page
      title="Activity"
      description="Every change in your account: who, what and when, and never what a message said."
    >
      <search className="filters">
        <AgentFilter />
        <SelectFilter name="kind" label="Kind" all="Everything" options={Object.entries(KINDS)} />
        <SelectFilter name="by" label="Done by" all="Anyone" options={Object.entries(ACTORS)} />
        <DayFilter name="from" label="From" />
        <DayFilter name="to" label="To" />
      </search>
      <div className="card flush">
        <Loaded query={query}>
          {(entries) =>
            entries.length === 0 ? (
              <Empty icon={History} title={query.hasNextPage ? "Nothing recent matches" : "Nothing matches"}>
                <p>Widen the filters to see more.</p>
              </Empty>
            ) : (
              <ul className="rows compact">
                {entries.map((entry) => (
                  <EntryRow key={entry.id} entry={entry} />
                ))}
              </ul>
            )
          }
        </Loaded>
        <More query={query} label="Show older" />
      </div>
    </Page>
  );
}
