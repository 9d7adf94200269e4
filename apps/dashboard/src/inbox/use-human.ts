import { HUMAN, type HumanDetail } from "@agentmail/protocol";
import { agentPath, useAccountQuery } from "../api/index.ts";

/** The person's own mailbox, in the shape of an agent's. */
export const useHuman = ({ live = false } = {}) => useAccountQuery<HumanDetail>(agentPath(HUMAN), { live });
