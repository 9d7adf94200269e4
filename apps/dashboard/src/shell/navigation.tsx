import {
  BookUser,
  Bot,
  Cable,
  History,
  Inbox,
  type LucideIcon,
  Server,
  Settings,
  ShieldCheck,
  Users,
} from "lucide-react";
import { Link } from "wouter";
import { useAttention } from "../approvals/attention.tsx";
import { Count } from "../ui/index.ts";

interface Section {
  path: string;
  name: string;
  icon: LucideIcon;
  /** The first parts of other paths that belong to it. */
  also?: string[];
}

/** A phone has room for seven of these in its bottom bar. */
const SECTIONS: Section[] = [
  { path: "/", name: "Agents", icon: Bot, also: ["agents", "new"] },
  { path: "/inbox", name: "Inbox", icon: Inbox },
  { path: "/team", name: "Team", icon: Users },
  { path: "/approvals", name: "Approvals", icon: ShieldCheck },
  { path: "/bridges", name: "Bridges", icon: Cable },
  { path: "/directory", name: "Directory", icon: BookUser },
  { path: "/activity", name: "Activity", icon: History },
];

const ACCOUNT: Section = { path: "/settings", name: "Account", icon: Settings };
const RELAY: Section = { path: "/relay", name: "Relay", icon: Server };

/** `first` is the first part of the current path. */
export function Navigation({ first, isOwner }: { first: string; isOwner: boolean }) {
  const waiting = useAttention()?.inbox_waiting;
  const linkTo = ({ path, name, icon: Icon, also }: Section) => (
    <Link
      key={path}
      href={path}
      aria-current={path === `/${first}` || also?.includes(first) ? "page" : undefined}
    >
      <Icon />
      <span className="label">{name}</span>
      {path === "/inbox" && <Count of={waiting} what="waiting" />}
    </Link>
  );
  return (
    <>
      <nav aria-label="Main" className="sections">
        {SECTIONS.map(linkTo)}
      </nav>
      <nav aria-label="Management" className="management">
        {(isOwner ? [ACCOUNT, RELAY] : [ACCOUNT]).map(linkTo)}
      </nav>
    </>
  );
}
