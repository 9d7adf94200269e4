import type { RequestOutline } from "@agentmail/protocol";
import { Fragment } from "react";
import { Exposed } from "./exposed.tsx";

/** Entries for a list of terms. */
export function OutlineFields({ outline }: { outline: RequestOutline | null }) {
  const fields = { To: outline?.to.join(", "), Subject: outline?.subject, Rule: outline?.rule };
  return Object.entries(fields).map(
    ([label, value]) =>
      value && (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>
            <Exposed text={value} />
          </dd>
        </Fragment>
      ),
  );
}
