import type { ActivityEntry, ActivityPage as Entries } from "@agentmail/protocol";
import { useInfiniteQuery } from "@tanstack/react-query";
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
import { account, withQuery } from "../api/index.ts";
import { Empty, Page, Row, Rows, Time } from "../ui/index.ts";
import { describeAction, describeActor } from "./describe.ts";
import { Filters, useFilters } from "./filters.tsx";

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

function EntryRow({ entry }: { entry: ActivityEntry }) {
  const subject = entry.action.replace(/\..*/, "");
  return (
    <Row
      icon={ICONS[subject] ?? UserRound}
      title={describeAction(entry)}
      detail={
        <span className="dotted">
          {entry.handle && <span>{entry.handle}</span>}
          <span>
            by <bdi>{describeActor(entry)}</bdi>
          </span>
          {(subject === "message" || subject === "approval") && entry.target && (
            <span className="mono">{entry.target.slice(0, 8)}</span>
          )}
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
  const filters = useFilters();
  const filter = filters.query;
  const query = useInfiniteQuery({
    queryKey: ["/activity", filter],
    queryFn: ({ pageParam }) =>
      account<Entries>("GET", withQuery("/activity", { ...filter, before: pageParam })),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => page.next_before,
    select: ({ pages }) => pages.flatMap(({ entries }) => entries),
    enabled: filter !== null,
  });
  return (
    <Page
      title="Activity"
      description="Every change in your account: who, what and when, and never what a message said."
    >
      <Filters {...filters} />
      <div className="card flush">
        {filter === null ? (
          <Empty icon={History} title="Finish or clear the marked filter" />
        ) : (
          <Rows
            query={query}
            look="compact"
            more="Show older"
            empty={
              <Empty icon={History} title={query.hasNextPage ? "Nothing recent matches" : "Nothing matches"}>
                <p>Widen the filters to see more.</p>
              </Empty>
            }
          >
            {(entry) => <EntryRow key={entry.id} entry={entry} />}
          </Rows>
        )}
      </div>
    </Page>
  );
}
