// The MCP server of an agent whose keys are on this machine.
import { setTimeout as delay } from "node:timers/promises";
import type { Profile } from "@agentmail/keystore/profile";
import { callTool, type Mailbox, RELAY_CAN_READ, toMailError, type WaitOptions } from "@agentmail/mailbox";
import { LIMITS, SERVER_INSTRUCTIONS, type ToolReply } from "@agentmail/protocol";
import { SERVER_INFO, type ToolAccess, toolResult, toolServer } from "@agentmail/relay/tool-server";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { printFailure } from "../terminal/print.ts";
import { localMailbox } from "./mailbox.ts";

const PROGRESS_SECONDS = 20;
const LISTING_MS = 5_000;
/** While the relay is away, the list has only the tools that every agent has. */
const WHILE_AWAY: ToolAccess = { scope: "full", grant: null };

/** The relay cannot see what a sealed call asks of a bridge, so only a full key may make one. */
const accessOf = async ({ scope = "full", postOffice }: Mailbox): Promise<ToolAccess> => ({
  scope,
  grant: scope === "full" ? await postOffice.bridgeGrant() : null,
});

/** The relay is asked only when it is needed, so the client connects even while it is away. */
function toolsOf(openMailbox: () => Promise<Mailbox>) {
  let opening: Promise<Mailbox> | undefined;
  function open(): Promise<Mailbox> {
    opening ??= openMailbox().catch((error) => {
      opening = undefined;
      throw error;
    });
    return opening;
  }
  const call = (name: string, args: unknown, waitOptions: WaitOptions): Promise<ToolReply> =>
    open().then(
      (mailbox) => callTool(mailbox, name, args, waitOptions),
      (error) => ({ error: toMailError(error, (fault) => printFailure(fault, false)).toJSON() }),
    );
  const findAccess = () =>
    Promise.race([open().then(accessOf), delay(LISTING_MS, WHILE_AWAY, { ref: false })]).catch(
      () => WHILE_AWAY,
    );
  return { call, findAccess };
}

/** Gives the way to make servers, which share one mailbox. */
export function localToolServers(openMailbox: () => Promise<Mailbox>) {
  const { call, findAccess } = toolsOf(openMailbox);
  return () =>
    toolServer(
      async ({ params }, { mcpReq: { signal, notify, _meta } }) => {
        const progressToken = _meta?.progressToken;
        let progress = 0;
        function report(): void {
          if (progressToken === undefined) return;
          progress += PROGRESS_SECONDS;
          notify({ method: "notifications/progress", params: { progressToken, progress } }).catch(() => {});
        }
        const timer = setInterval(report, PROGRESS_SECONDS * 1000);
        const longestSeconds =
          progressToken === undefined ? LIMITS.silentWaitSeconds : LIMITS.longestWaitSeconds;
        return toolResult(
          await call(params.name, params.arguments, { longestSeconds, signal }).finally(() =>
            clearInterval(timer),
          ),
        );
      },
      findAccess,
      `${SERVER_INSTRUCTIONS} ${RELAY_CAN_READ}`,
    );
}

function serve(makeServer: () => Server): void {
  const server = serveStdio(makeServer);
  process.stdin.once("end", () => void server.close());
}

export const serveOnStdio = (profile: Profile) =>
  serve(localToolServers(() => localMailbox(profile, "by tool")));

/** In a checkout that has no agent. A server that refused to start would be reported as broken in every session. */
export const serveNoTools = () => serve(() => new Server(SERVER_INFO));
