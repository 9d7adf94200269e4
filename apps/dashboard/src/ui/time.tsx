import { DAY, HOUR, MINUTE } from "@agentmail/protocol";
import { useSyncExternalStore } from "react";

const STEPS = [
  ["day", DAY],
  ["hour", HOUR],
  ["minute", MINUTE],
] as const;

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const dateOnly = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

function everyHalfMinute(tick: () => void) {
  const timer = setInterval(tick, MINUTE / 2);
  return () => clearInterval(timer);
}

function describe(time: number): string {
  const distance = time - Date.now();
  if (Math.abs(distance) > 8 * DAY) return dateOnly.format(time);
  const step = STEPS.find(([, length]) => Math.abs(distance) >= length);
  return step ? relative.format(Math.round(distance / step[1]), step[0]) : "just now";
}

export function Time({ value, exact = false }: { value: string; exact?: boolean }) {
  const time = Date.parse(value);
  const text = useSyncExternalStore(everyHalfMinute, () =>
    exact ? dateAndTime.format(time) : describe(time),
  );
  return (
    <time dateTime={value} title={exact ? undefined : dateAndTime.format(time)}>
      {text}
    </time>
  );
}

/** When something last happened, or that it `never` has. */
export function When({ label, value, never }: { label: string; value: string | null; never?: string }) {
  if (!value) return <span>{never}</span>;
  return (
    <span>
      {label} <Time value={value} />
    </span>
  );
}

/** Of a key or a passkey. */
export function UseAndAge({ last_used_at, created_at }: { last_used_at: string | null; created_at: string }) {
  return (
    <span className="dotted">
      <When label="Last used" value={last_used_at} never="Never used" />
      <When label="Made" value={created_at} />
    </span>
  );
}
