import type { ApprovalDetail } from "@agentmail/protocol";
import { RotateCw } from "lucide-react";
import { useEffect, useState } from "react";
import { useLocation } from "wouter";
import { account, refresh } from "../api/index.ts";
import { ActionButton, LinkButton, Notice } from "../ui/index.ts";
import { pathOf } from "./answers.ts";
import { editOf, keepEdit } from "./edits.ts";

/** Whoever renews a request here is taken on to its new request, with any edit that they had made. */
export function Renewal({
  request: { request_id: id, status, renewal, renewed_as },
}: {
  request: ApprovalDetail;
}) {
  const [wasAskedHere, setAskedHere] = useState(false);
  const [, navigate] = useLocation();
  useEffect(() => {
    if (!wasAskedHere || !renewed_as) return;
    keepEdit(renewed_as, editOf(id));
    navigate(pathOf(renewed_as), { replace: true });
  }, [wasAskedHere, id, renewed_as, navigate]);

  async function renew(): Promise<void> {
    await account("POST", `${pathOf(id)}/renew`);
    setAskedHere(true);
    await refresh();
  }

  if (!renewal) return null;
  return (
    <div aria-live="polite">
      {renewal === "possible" ? (
        <Notice
          action={
            <ActionButton tone="primary" icon={RotateCw} action={renew}>
              {status === "failed" ? "Try again" : "Renew"}
            </ActionButton>
          }
        >
          The bridge has kept the text, and can put it before you again. Nothing is sent until you approve it.
        </Notice>
      ) : renewed_as ? (
        <Notice action={<LinkButton href={pathOf(renewed_as)}>Open the new request</LinkButton>}>
          This was renewed.
        </Notice>
      ) : (
        <Notice>
          Renewed. Waiting for the bridge to ask again, which takes a few seconds while its machine is awake.
          If nothing comes, run <code>agentmail bridge status</code> there.
        </Notice>
      )}
    </div>
  );
}
