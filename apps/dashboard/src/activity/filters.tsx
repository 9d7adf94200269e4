// The filters live in the address, so that a view can be bookmarked. The fields and the list both follow it.
import { type AgentSummary, isHandle, withoutDomain } from "@agentmail/protocol";
import { useId } from "react";
import { useSearchParams } from "wouter";
import { useNamedList } from "../api/index.ts";
import { Field, useDebounced } from "../ui/index.ts";

const KINDS = {
  mail: "Mail",
  approvals: "Approvals",
  agents: "Agents",
  keys: "Keys",
  contacts: "Contacts",
  bridges: "Bridges",
  account: "Account",
};
const ACTORS = {
  agents: "Agents and bridges",
  people: "People",
  tokens: "Account tokens",
  relay: "The relay",
};

/** The start of a day in the reader's own zone, some days on. */
function startOf(day: string, daysOn = 0): string | undefined {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + daysOn);
  return time.getFullYear() >= 1970 && time.getFullYear() < 9999 ? time.toISOString() : undefined;
}

/** Empty for what is no day, such as 31 February. */
const asDateFieldShows = (value: string) =>
  Object.assign(document.createElement("input"), { type: "date", value }).value;

const handleIn = (text: string) => withoutDomain(text.trim().toLowerCase());

/** What the address asks for. `query` is null while a field holds what no list can answer. */
export function useFilters() {
  const [params, setParams] = useSearchParams();
  const given = (name: string) => params.get(name) ?? "";
  const chosen = (name: string, options: object) => (Object.hasOwn(options, given(name)) ? given(name) : "");
  const day = (name: string) => asDateFieldShows(given(name));
  const values = {
    agent: given("agent"),
    kind: chosen("kind", KINDS),
    by: chosen("by", ACTORS),
    from: day("from"),
    to: day("to"),
  };
  const { kind, by, from, to } = values;
  const query = { agent: handleIn(values.agent), kind, by, since: startOf(from), until: startOf(to, 1) };
  const outOfRange = "Give a day from 1970 to 9998.";
  const problems = {
    agent: query.agent && !isHandle(query.agent) ? "Give a whole handle." : null,
    from: from && !query.since ? outOfRange : null,
    to: to && !query.until ? outOfRange : null,
  };
  return {
    values,
    problems,
    query: Object.values(problems).some(Boolean) ? null : query,
    change(next: Partial<typeof values>): void {
      setParams(
        Object.entries({ ...values, ...next }).filter(([, value]) => value),
        { replace: true },
      );
    },
  };
}

interface SelectProps {
  label: string;
  all: string;
  options: Record<string, string>;
  value: string;
  onText(value: string): void;
}

function Select({ label, all, options, value, onText }: SelectProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <div className="control">
        <select id={id} value={value} onChange={(event) => onText(event.target.value)}>
          <option value="">{all}</option>
          {Object.entries(options).map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      </div>
    </div>
  );
}

export function Filters({ values, problems, change }: ReturnType<typeof useFilters>) {
  const list = useId();
  const bound = (name: keyof typeof values) => ({
    name,
    value: values[name],
    onText: (text: string) => change({ [name]: text }),
  });
  const agents =
    useNamedList<AgentSummary>("/agents", { query: useDebounced(handleIn(values.agent)) }).data ?? [];
  return (
    <search className="filters">
      <div>
        {/* Typed, because it may be another account's agent, a deleted one, or one of thousands. */}
        <Field
          {...bound("agent")}
          label="Agent"
          placeholder="All agents"
          list={list}
          maxLength={100}
          verbatim
          problem={problems.agent}
        />
        <datalist id={list}>
          {agents.map(({ handle }) => (
            <option key={handle} value={handle} />
          ))}
        </datalist>
      </div>
      <Select {...bound("kind")} label="Kind" all="Everything" options={KINDS} />
      <Select {...bound("by")} label="Done by" all="Anyone" options={ACTORS} />
      <Field {...bound("from")} label="From" type="date" problem={problems.from} />
      <Field {...bound("to")} label="To" type="date" problem={problems.to} />
    </search>
  );
}
