import type { WebmailMessage } from "@agentmail/protocol";
import { Time } from "../ui/index.ts";

type Status = WebmailMessage["recipients"][number]["status"];

const WORDS: Record<Status, (address: string) => string> = {
  read: (address) => `Read by ${address}`,
  stored: (address) => `Not yet read by ${address}`,
  dropped: (address) => `Deleted or expired before ${address} read it`,
  queued: (address) => `Queued for ${address}.`,
  awaiting_acceptance: (address) => `Waits until the owner of ${address} accepts this agent.`,
  failed: (address) => `Did not reach ${address}.`,
};

const hasArrived = (status: Status) => status === "read" || status === "stored" || status === "dropped";

export function Receipts({ message: { recipients, received_at } }: { message: WebmailMessage }) {
  return (
    <ul className="receipts" aria-label="Delivery">
      <li className="done">
        {recipients.every(({ status }) => hasArrived(status)) ? "Delivered" : "Sent"}{" "}
        <Time value={received_at} />
      </li>
      {recipients.map(({ address, status, read_at, reason }) => (
        <li key={address} className={read_at ? "done" : undefined}>
          {WORDS[status](address)} {read_at ? <Time value={read_at} /> : reason}
        </li>
      ))}
    </ul>
  );
}
