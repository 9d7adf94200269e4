// What a screen shows while it has nothing yet, nothing at all, or a failure.
import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { codeOf } from "../api/request.ts";

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : "That failed. Try again.";

export function ErrorText({ id, children }: { id?: string; children: ReactNode }) {
  return (
    <p id={id} className="error-text" role="alert">
      <CircleAlert />
      <span>{children}</span>
    </p>
  );
}

interface NoticeProps {
  tone?: "info" | "warning";
  icon?: LucideIcon;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = "info", icon, action, children }: NoticeProps) {
  const Icon = icon ?? (tone === "info" ? Info : TriangleAlert);
  return (
    <div className={`notice ${tone}`}>
      <Icon />
      <p>{children}</p>
      {action}
    </div>
  );
}

export function Loading() {
  return (
    <div className="state loading" role="status">
      <LoaderCircle className="spin" />
      <span>Loading…</span>
    </div>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="state">
      <span className="state-icon">
        <Icon />
      </span>
      <p className="state-title">{title}</p>
      {children}
    </div>
  );
}

export interface Query<Data> {
  data: Data | undefined;
  error: Error | null;
  errorUpdateCount: number;
  refetch(): unknown;
}

/** What was loaded stays through a failed refresh, unless the relay says that it is gone. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children(data: Data): ReactNode }) {
  const { data, error } = query;
  const retry = (
    <button type="button" className="button" onClick={() => query.refetch()}>
      Try again
    </button>
  );
  if (data !== undefined && codeOf(error) !== "NOT_FOUND") {
    return (
      <>
        {error && (
          <div role="alert" className="stale">
            <Notice tone="warning" action={retry}>
              This may be out of date. {error.message}
            </Notice>
          </div>
        )}
        {children(data)}
      </>
    );
  }
  if (query.errorUpdateCount === 0) return <Loading />;
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title="This could not be loaded">
        <p>{error?.message ?? "Trying again…"}</p>
        {retry}
      </Empty>
    </div>
  );
}
