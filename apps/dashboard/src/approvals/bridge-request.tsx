// The parts of a request's page that differ where a bridge would act.

import { type ApprovalDetail, type BridgeActionName, isOwnRequest } from "@agentmail/protocol";
import { Globe } from "lucide-react";
import { Link } from "wouter";
import { namesOf, useBridges } from "../bridges/use-bridges.ts";
import { reveal } from "../mail/reveal.ts";
import { Notice } from "../ui/index.ts";
import { ACTION_WORDS, ASKERS, bridgeOutcome } from "./bridge-words.ts";
import { OutlineFields } from "./outline-fields.tsx";
import { StateBadge } from "./state-badge.tsx";

export type BridgeRequest = ApprovalDetail & { tool: BridgeActionName; bridge: string };

export const isForBridge = (request: ApprovalDetail): request is BridgeRequest => request.bridge !== null;

export function BridgeName({ handle }: { handle: string }) {
  return <bdi>{useBridges().data?.bridges.find((bridge) => bridge.handle === handle)?.name ?? handle}</bdi>;
}

export function RealAccountNotice({ request: { agent, tool, bridge } }: { request: BridgeRequest }) {
  const { realm, wish, place } = ACTION_WORDS[tool];
  const name = (
    <>
      “<BridgeName handle={bridge} />”
    </>
  );
  const asker = isOwnRequest(tool) ? (
    ASKERS[tool]
  ) : (
    <>
      The agent <strong>{agent}</strong>
    </>
  );
  return (
    <Notice icon={Globe}>
      <strong>This is {realm}.</strong>{" "}
      {place ? (
        <>
          {asker} wants to {wish}, through the bridge {name}.
        </>
      ) : (
        <>
          {asker} {name} wants to {wish}. Approve it only if you asked for that yourself.
        </>
      )}
    </Notice>
  );
}

/** Says why, if some or all of the account's passkeys cannot approve. */
export function BridgePasskeys({ request }: { request: BridgeRequest }) {
  const list = useBridges().data;
  const bridges = <Link href="/bridges">Bridges</Link>;
  if (request.passkeys.length === 0) {
    return (
      <Notice tone="warning">
        {list?.bridges.every(({ handle }) => handle !== request.bridge) ? (
          "This cannot be approved, because its bridge has been revoked."
        ) : (
          <>
            This cannot be approved, because its bridge trusts none of your passkeys. Pair it again, under{" "}
            {bridges}.
          </>
        )}
      </Notice>
    );
  }
  const strangers = list?.passkeys.filter(({ id }) => !request.passkeys.includes(id)) ?? [];
  if (strangers.length === 0) return null;
  return (
    <p className="hint">
      {namesOf(strangers)} cannot approve this until you vouch for {strangers.length === 1 ? "it" : "them"},
      under {bridges}.
    </p>
  );
}

export function BridgeOutcome({ request }: { request: BridgeRequest }) {
  const { agent, tool, bridge, status, failure, renewal, outline } = request;
  const { name, place } = ACTION_WORDS[tool];
  const log = tool === "rule_reply" || tool === "start_rule" ? "rules log" : "log";
  return (
    <>
      <p role="status">
        <StateBadge {...request} /> {bridgeOutcome(tool, request)} {failure && reveal(failure)}
      </p>
      {((status === "failed" && !renewal) || status === "unknown") && (
        <Notice tone="warning">
          Before it is tried again, run <code>agentmail bridge {log}</code> on the bridge's machine
          {place && `, and look in ${place}`}.
        </Notice>
      )}
      <dl className="held-fields">
        <dt>{isOwnRequest(tool) ? "Asked by" : "Agent"}</dt>
        <dd>{isOwnRequest(tool) ? ASKERS[tool] : agent}</dd>
        <dt>Asked to</dt>
        <dd>{name}</dd>
        <OutlineFields outline={outline} />
        <dt>Bridge</dt>
        <dd>
          <BridgeName handle={bridge} />
        </dd>
      </dl>
    </>
  );
}
