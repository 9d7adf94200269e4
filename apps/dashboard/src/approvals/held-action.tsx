import { expose, exposeValue } from "@agentmail/approvals";
import type { BridgeAction } from "@agentmail/protocol";
import { type ReactNode, useMemo } from "react";
import { Exposed, MarkedNotice } from "./exposed.tsx";
import { exposeDraft } from "./gaps.ts";
import { HeldLargeFile } from "./held-files.tsx";

interface Props {
  requestId: string;
  action: BridgeAction;
  isDraft: boolean;
  /** Shown just above the text. */
  children?: ReactNode;
}

/** Whole, and as plain text. Labels and values may repeat, so their places are their keys. */
export function HeldAction({ requestId, action, isDraft, children }: Props) {
  const { fields, text, appended = "", uploads = [] } = action;
  const marked = useMemo(() => {
    const pieces = [
      ...fields.flatMap(([, values]) => values.flatMap(exposeValue)),
      ...expose(text ?? ""),
      ...expose(appended),
    ];
    return pieces.filter(({ kind }) => kind !== "plain").length;
  }, [fields, text, appended]);
  return (
    <>
      <MarkedNotice places={marked} />
      <dl className="held-fields">
        {[...fields.entries()].map(([row, [label, values]]) => (
          <div key={row}>
            <dt>
              <Exposed text={label} />
            </dt>
            {[...values.entries()].map(([line, value]) => (
              <dd key={line}>
                <Exposed text={value} by={exposeValue} />
              </dd>
            ))}
          </div>
        ))}
      </dl>
      {children}
      {text !== null && (
        <pre className="held-text">
          <Exposed text={text} by={isDraft ? exposeDraft : expose} />
        </pre>
      )}
      {appended && (
        <>
          <p className="hint">This goes out below the text:</p>
          <pre className="held-text">
            <Exposed text={appended} />
          </pre>
        </>
      )}
      {uploads.length > 0 && (
        <ul className="stack" aria-label="Uploaded files">
          {uploads.map(({ id, name, content_type, size, sha256 }) => (
            <HeldLargeFile key={id} requestId={requestId} file={{ id, name, content_type, size, sha256 }} />
          ))}
        </ul>
      )}
    </>
  );
}
