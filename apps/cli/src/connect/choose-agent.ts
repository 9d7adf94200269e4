// Which agent a client is connected as: one that is known here, one whose key is given, or a new one.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { text } from "node:stream/consumers";
import {
  findProfile,
  handleOf,
  holdsKeys,
  type Profile,
  profileFolder,
  profileName,
  refuseStrayKeys,
} from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import {
  apiKeyFrom,
  forbidden,
  isHandle,
  MailError,
  type NewAgentResponse,
  ONLY_OWNER_ADDS_AGENTS,
  parseNewHandle,
  unauthorized,
} from "@agentmail/protocol";
import { io } from "../process/io.ts";
import {
  accessWithKey,
  configuredUrl,
  operatorAccess,
  profileAccess,
  type RelayAccess,
} from "../relay/access.ts";
import { callTool } from "../relay/call-tool.ts";
import { confirmInBrowser } from "../relay/confirm.ts";
import { request } from "../relay/request.ts";
import { canAsk } from "../terminal/print.ts";
import { profileAt, readPlaces } from "./places.ts";

const MOST_NUMBERED_HANDLES = 20;

export interface AgentOptions {
  profile?: string;
  handle?: string;
  account?: string;
  keyStdin?: boolean;
}

export interface Choice {
  /** For an agent that is yet to be made, with a stand-in for its key. */
  profile: Profile;
  make?: () => Promise<Profile>;
}

/** Nothing is asked of the relay. */
export async function knownProfile(place: string, { profile, handle }: AgentOptions) {
  if (profile) return findProfile(profileFolder(profile));
  const here = await profileAt(place);
  if (!handle || (here && handleOf(here) === handle)) return here;
  return findProfile(profileFolder(handle));
}

/** The relay's own tools turn a local agent away, so its post office is asked whose key this is. */
async function withNewKey(paired: Profile, { publicUrl, credential }: RelayAccess): Promise<Profile> {
  const profile = { ...paired, url: publicUrl, api_key: credential };
  const { handle } = await (await import("../local/mailbox.ts")).askAbout(profile);
  if (handle === handleOf(paired)) return profile;
  throw refuse(`That key is not ${paired.address}'s, whose keys the profile holds. Give one of its own.`);
}

async function profileOfKey(key: string, source: string, options: AgentOptions, known?: Profile) {
  const access = await accessWithKey(key, source, options.keyStdin ? known?.url : undefined);
  if (known && options.keyStdin && holdsKeys(known)) return withNewKey(known, access);
  const { address } = await callTool(access, "whois", {});
  const isKnown = (profile: Profile) => profile.address === address && profile.url === access.publicUrl;
  const folder =
    known && isKnown(known) ? known.folder : profileFolder(options.profile ?? handleOf({ address }));
  const occupant = await findProfile(folder);
  // The same key at another address means that the relay has moved.
  if (occupant && !isKnown(occupant) && occupant.api_key !== key) {
    throw refuse(
      `The profile ${profileName(folder)} holds the key of ${occupant.address} at ${occupant.url}. Give ${address} another with --profile NAME.`,
    );
  }
  return { folder, url: access.publicUrl, address, api_key: key };
}

async function confirmed(profile: Profile): Promise<Profile> {
  const url = configuredUrl();
  if (url && url !== profile.url) {
    throw refuse(
      `The profile ${profileName(profile.folder)} is for ${profile.url}, and AGENTMAIL_URL names another relay. Unset it, name a new --profile, or give the key with --key-stdin.`,
    );
  }
  await callTool(await profileAccess(profile), "whois", {}).catch((error) => {
    if (!(error instanceof MailError && error.code === "UNAUTHORIZED")) throw error;
    throw unauthorized(
      `The relay no longer takes the key in the profile ${profileName(profile.folder)}. Give a new key for ${profile.address} with --key-stdin, or make another agent with --handle.`,
    );
  });
  return profile;
}

/** The place's name as a handle, and then the same with numbers. */
function handlesFor(place: string): string[] {
  const letters = basename(place).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const stem = letters
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 28)
    .replace(/^-|-$/g, "");
  const first = isHandle(stem) ? stem : `${stem && `${stem}-`}project`;
  return Array.from({ length: MOST_NUMBERED_HANDLES }, (_, at) => (at === 0 ? first : `${first}-${at + 1}`));
}

async function addWithPasskey(access: RelayAccess, handle: string, account: string | undefined) {
  if (!canAsk())
    throw forbidden(
      "That account is supervised, so a new agent takes its owner's passkey. Run this in a terminal, or make the agent in the dashboard and give its key with --key-stdin.",
    );
  const key = apiKeyFrom(randomBytes(32));
  const { address } = await confirmInBrowser({
    publicUrl: access.publicUrl,
    secret: key,
    asked: { kind: "agent", handle, hint: key.slice(-4) },
    account,
    use: () => callTool({ ...access, credential: key }, "whois", {}),
  });
  return { address, key };
}

function newAgent(access: RelayAccess, place: string, options: AgentOptions): Choice {
  const profileFor = (address: string, api_key: string): Profile => ({
    folder: profileFolder(options.profile ?? handleOf({ address })),
    url: access.publicUrl,
    address,
    api_key,
  });
  const handles = options.handle
    ? [options.handle]
    : handlesFor(place).filter((handle) => options.profile || !existsSync(profileFolder(handle)));
  const noneFree = () => refuse(`The handles after ${basename(place)} are taken. Choose one with --handle.`);
  if (!handles[0]) throw noneFree();
  return {
    profile: profileFor(handles[0], "KEY"),
    async make() {
      for (const handle of handles) {
        try {
          const made = await request<NewAgentResponse>(access, "/v1/admin/agents", {
            handle,
            account: options.account,
          });
          return profileFor(made.address, made.api_key);
        } catch (error) {
          if (!(error instanceof MailError)) throw error;
          if (error.message === ONLY_OWNER_ADDS_AGENTS) {
            const { address, key } = await addWithPasskey(access, handle, options.account);
            return profileFor(address, key);
          }
          if (options.handle || error.code !== "HANDLE_TAKEN") throw error;
        }
      }
      throw noneFree();
    },
  };
}

async function choose(place: string, options: AgentOptions): Promise<Choice> {
  const known = await knownProfile(place, options);
  if (options.keyStdin) {
    return {
      profile: await profileOfKey((await text(io.stdin)).trim(), "Standard input", options, known),
    };
  }
  const exported = process.env.AGENTMAIL_API_KEY?.trim();
  const fromExported = async (key: string) => ({
    profile: await profileOfKey(key, "AGENTMAIL_API_KEY", options, known),
  });
  const isProject = isAbsolute(place);
  // A key that is exported in a shell must not become the agent of every project connected from it.
  if (exported && !isProject && !options.handle && !(options.profile && known)) return fromExported(exported);
  if (known) return { profile: await confirmed(known) };

  let operator: RelayAccess;
  try {
    operator = await operatorAccess();
  } catch (error) {
    if (!(error instanceof MailError) || error.code === "VALIDATION_ERROR") throw error;
    if (!exported) {
      throw new MailError(
        error.code,
        `${error.message} Or make the agent in the dashboard, and give its key in AGENTMAIL_API_KEY or with --key-stdin.`,
      );
    }
    const { profile } = await fromExported(exported);
    const other = Object.entries(await readPlaces()).find(
      ([path, name]) => isProject && isAbsolute(path) && profileFolder(name) === profile.folder,
    );
    if (!other) return { profile };
    throw refuse(
      `AGENTMAIL_API_KEY is the key of ${profile.address}, which ${other[0]} uses. Make this project an agent of its own in the dashboard, or share that one with --profile ${other[1]}.`,
    );
  }
  return newAgent(operator, place, options);
}

export async function chooseAgent(place: string, given: AgentOptions): Promise<Choice> {
  const handle = given.handle === undefined ? undefined : parseNewHandle(given.handle);
  const choice = await choose(place, { ...given, handle });
  await refuseStrayKeys(choice.profile.folder);
  if (!handle || handleOf(choice.profile) === handle) return choice;
  throw refuse(
    `That key or profile is ${choice.profile.address}'s, not ${handle}'s. Leave out --handle, or use another.`,
  );
}
