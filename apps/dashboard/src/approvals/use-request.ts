import type { ApprovalDetail, ApprovalList, OwnersSummary } from "@agentmail/protocol";
import { account, LIVE_MS, useAccountQuery } from "../api/index.ts";
import { pathOf } from "./answers.ts";

export const useRequests = () => useAccountQuery<ApprovalList<OwnersSummary>>("/approvals", { live: true });

/** A pending one may be a megabyte, so it is fetched again only when the list says something else of it. */
export const requestQuery = (id: string, list: ApprovalList<OwnersSummary> | undefined) => ({
  queryKey: [pathOf(id)],
  queryFn: () => account<ApprovalDetail>("GET", pathOf(id)),
  gcTime: 0,
  refetchInterval({ state: { data } }: { state: { data?: ApprovalDetail } }) {
    if (!data || data.status === "executed" || data.status === "rejected") return false;
    const listed = list?.pending.find(({ request_id }) => request_id === id);
    return (
      (data.status !== "pending" || (list !== undefined && listed?.takes_note !== data.takes_note)) &&
      LIVE_MS / 2
    );
  },
});
