// The agent's tools, as any MCP client gets them.
import { holdsKeys, type Profile } from "@agentmail/keystore/profile";
import { LIMITS, MailError, VERSION } from "@agentmail/protocol";
import {
  Client,
  INTERNAL_ERROR,
  InMemoryTransport,
  isJSONRPCRequest,
  StreamableHTTPClientTransport,
  type Tool,
} from "@modelcontextprotocol/client";
import type { RelayAccess } from "../relay/access.ts";
import { request } from "../relay/request.ts";

/** Past the longest silence of a tool: a wait reports progress, and a bridge has its own limit. */
const TIMEOUT_MS = (LIMITS.silentWaitSeconds + LIMITS.bridgeCallSeconds) * 1000;

export interface Picture {
  /** In base64. */
  data: string;
  mediaType: string;
}

export interface Toolbox {
  address: string;
  instructions: string;
  list(signal: AbortSignal): Promise<Tool[]>;
  /** Gives the result's JSON, and any picture beside it. It throws only if no answer came. */
  call(
    name: string,
    args: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<{ json: string; picture?: Picture }>;
  close(): Promise<void>;
}

/** Left alone, the client notices a broken answer only at its time-out. It ignores a second answer. */
class RelayTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = { code: INTERNAL_ERROR, message: "The relay broke off its answer." };
    const onRequestStreamEnd = () => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { onRequestStreamEnd, ...options });
  }
}

const newClient = (mode: "auto" | "legacy") =>
  new Client({ name: "agentmail-chat", version: VERSION }, { versionNegotiation: { mode } });

async function connectToRelay({ url, credential }: RelayAccess): Promise<Client> {
  // In the newest revision, a stopped call hangs up, which is what ends a wait at the relay.
  const client = newClient("auto");
  const requestInit = { headers: { authorization: `Bearer ${credential}` } };
  await client.connect(new RelayTransport(new URL(`${url}/mcp`), { requestInit }));
  return client;
}

async function connectLocally(profile: Profile): Promise<Client> {
  const { localMailbox } = await import("../local/mailbox.ts");
  const { localToolServers } = await import("../local/tool-server.ts");
  const mailbox = await localMailbox(profile, "by prompt");
  // A passphrase is asked for now, so that it never passes through the model.
  await mailbox.keychain.use();
  const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
  await localToolServers(async () => mailbox)().connect(serverEnd);
  const client = newClient("legacy");
  await client.connect(clientEnd);
  return client;
}

/** A plain request explains a wrong key or an absent relay better than MCP's handshake does. */
const askAddress = async (access: RelayAccess) =>
  (await request<{ result: { address: string } }>(access, "/v1/tools/whois", {})).result.address;

export async function openToolbox(access: RelayAccess): Promise<Toolbox> {
  const { profile, url } = access;
  const local = profile && holdsKeys(profile) ? profile : undefined;
  const address = local?.address ?? (await askAddress(access));
  const client = await (local ? connectLocally(local) : connectToRelay(access));
  return {
    address,
    instructions: client.getInstructions() ?? "",
    async list(signal) {
      try {
        return (await client.listTools(undefined, { signal })).tools;
      } catch {
        signal.throwIfAborted();
        await askAddress(access);
        throw new MailError("UNAVAILABLE", `The relay at ${url} did not list its tools. Ask again.`);
      }
    },
    async call(name, args, signal) {
      // Asking for progress is what lets a wait last longer than a minute.
      const options = { signal, timeout: TIMEOUT_MS, resetTimeoutOnProgress: true, onprogress() {} };
      const { content } = await client.callTool({ name, arguments: args }, options);
      const image = content.find((block) => block.type === "image");
      return {
        json: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
        picture: image && { data: image.data, mediaType: image.mimeType },
      };
    },
    close: () => client.close(),
  };
}
