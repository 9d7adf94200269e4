// What a key, an app or a token may do, and for how long.
import { DAY, type Scope, type TokenSummary } from "@agentmail/protocol";
import { Badge, Choice, Field, Time, UseAndAge } from "../ui/index.ts";

const SCOPE_OPTIONS = [
  { value: "full", label: "Everything", description: "Read, send and delete mail." },
  { value: "read", label: "Read only", description: "It sends nothing, and marks nothing read." },
  { value: "send", label: "Send only", description: "It sees none of the mail." },
] as const;

export const ScopeChoice = (props: { value: Scope; onChange(scope: Scope): void }) => (
  <Choice legend="What it may do" look="cards" options={SCOPE_OPTIONS} {...props} />
);

export const ScopeBadge = ({ scope }: { scope: Scope }) =>
  scope !== "full" && <Badge>{scope === "read" ? "Read only" : "Send only"}</Badge>;

export const LifeField = () => (
  <Field
    name="expires_at"
    label="Expires after"
    suffix="days"
    type="number"
    min={1}
    max={3650}
    hint="Leave it empty for never."
  />
);

export const endAfter = (days?: string) =>
  days ? new Date(Date.now() + Number(days) * DAY).toISOString() : undefined;

export function UseAndEnd({ expires_at, ...use }: TokenSummary) {
  return (
    <>
      <UseAndAge {...use} />
      {expires_at && (
        <span>
          {Date.parse(expires_at) > Date.now() ? "Expires" : "Expired"} <Time value={expires_at} exact />
        </span>
      )}
    </>
  );
}
