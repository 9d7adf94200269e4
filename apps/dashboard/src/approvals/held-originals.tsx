import type { HeldOriginal } from "@agentmail/protocol";
import { Fragment } from "react";
import { Notice } from "../ui/index.ts";
import { Exposed } from "./exposed.tsx";

type Addresses = (handles: string[]) => string;

const describe = (files: HeldOriginal["attachments"]) =>
  files.map(({ name, content_type, size }) => `${name} (${content_type}, ${size} bytes)`).join(", ");

/** Every text that a recipient could read in it, but for its body. */
function fieldsOf(original: HeldOriginal, addresses: Addresses): [string, string][] {
  const { from, to, cc, sent_at, subject, attachments, outside } = original;
  const fields = {
    From: outside ? (outside.from ?? "Unknown sender") : addresses([from]),
    // Apart, so that no name can pass for the address.
    Name: outside?.from_name,
    To: outside ? outside.to : addresses(to),
    Cc: outside ? outside.cc : addresses(cc),
    Sent: outside?.sent_at ?? sent_at,
    Subject: subject,
    Files: describe([...attachments, ...(outside?.attachments ?? [])]),
    "Brought by": outside && `${from} to ${addresses([...to, ...cc])}`,
    Folder: outside && `${outside.folder}, of mail account ${outside.account_id}`,
    Warnings: outside?.warnings.join(" "),
  };
  return Object.entries(fields).flatMap(([label, value]) => (value ? [[label, value]] : []));
}

export const textsIn = (original: HeldOriginal) => [
  original.body,
  ...fieldsOf(original, String).map(([, value]) => value),
];

export function HeldOriginals({ originals, addresses }: { originals: HeldOriginal[]; addresses: Addresses }) {
  return [...originals.entries()].map(([at, original]) => (
    <section key={at} className="forwarded" aria-label="Forwarded message">
      <p className="row-title">{original.outside ? "Forwarded outside mail" : "Forwarded message"}</p>
      {!original.signature_valid && (
        <Notice tone="warning">Its signature does not hold, so anyone may have written this.</Notice>
      )}
      {original.outside && <p className="hint">Anyone can forge the sender of outside mail.</p>}
      <dl className="held-fields">
        {fieldsOf(original, addresses).map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>
              <Exposed text={value} />
            </dd>
          </Fragment>
        ))}
      </dl>
      <pre className="held-text">
        <Exposed text={original.body} />
      </pre>
    </section>
  ));
}
