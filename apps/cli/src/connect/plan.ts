// What connecting, or disconnecting, changes in a client's files.
import { holds } from "@agentmail/keystore/disk-paths";
import { handleOf, holdsKeys, type Profile } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import { followLinks, readTextFile } from "@agentmail/keystore/text-file";
import { serverNameOf } from "@agentmail/protocol";
import { isTable, type Table } from "../config-formats/format.ts";
import { settingsIn, tableAt, valueAt } from "../config-formats/revise.ts";
import { ASSETS } from "../process/assets.ts";
import type { FileEdit, Launch } from "./client.ts";
import { type ClientName, isWokenWhenIdle } from "./client-names.ts";
import { CLIENTS } from "./clients.ts";
import { gitCanSee } from "./git.ts";
import { placesPath, profileAt } from "./places.ts";
import { worktreesWithAgents } from "./worktrees.ts";

/** A week. The hook starts afresh at the end of every turn. */
const IDLE_SECONDS = 7 * 24 * 3600;
/** The client's own limit is this much later, so that it never has to kill the hook. */
const GRACE_SECONDS = 30;

/** Any of these, left from an earlier entry, would clash with the new way to reach the relay. */
const TRANSPORT_FIELDS =
  "type transport url httpUrl serverUrl headers http_headers bearer_token_env_var command args cwd".split(
    " ",
  );
/** A user's additions that suit only one way. Codex refuses its whole file if they are left with the other. */
const PROGRAM_FIELDS = ["env", "env_vars"];
const REMOTE_FIELDS = ["env_http_headers", "http_headers_helper", "auth", "oauth", "oauth_resource"];

const PROXY_WORDS: unknown[] = ["proxy", "--places"];

export interface Order {
  client: ClientName;
  project: string | undefined;
  /** The project's main checkout, which is the project itself unless that is a linked worktree. */
  repository?: string;
  /** The agent is the linked worktree's own. */
  isOwn?: boolean;
  /** The worktree's earlier agent, whose server and hook go. */
  replaces?: Profile;
  stdio?: boolean;
  wake?: boolean;
  linger?: number;
  remove?: boolean;
}

export interface FilePlan {
  /** With links followed. */
  path: string;
  edits: FileEdit[];
  holdsKey: boolean;
  inProject: boolean;
}

/** The name of a repository's shared entry while only its worktrees have agents. */
const WORKTREES_SERVER = "agentmail_worktree";

function launchOf(subcommand: string, profile: Profile | undefined, ...rest: string[]): Launch {
  const launch = {
    command: process.execPath,
    args: [ASSETS.command, subcommand, ...(profile ? ["--profile", profile.folder] : []), ...rest],
  };
  const odd = [launch.command, ...launch.args].find((word) => /\p{Cc}|\$\{/u.test(word));
  if (!odd) return launch;
  throw refuse(
    `A client would misread the path ${JSON.stringify(odd)}. Use one without \${ or control characters.`,
  );
}

const isInProject = ({ project, repository }: Order, path: string) =>
  [project, repository].some((folder) => folder !== undefined && holds(folder, path));

/** Other headers may be a gateway's. One of ours in another case would be sent along with it. */
function mergeHeaders(old: Table, wanted: Table): Table {
  const ours = Object.keys(wanted).map((name) => name.toLowerCase());
  const others = Object.entries(old).filter(([name]) => !ours.includes(name.toLowerCase()));
  return { ...Object.fromEntries(others), ...wanted };
}

function setServer(servers: Table, name: string, entry: Table): void {
  const server = tableAt(servers, name);
  for (const field of [...TRANSPORT_FIELDS, ...(entry.command ? REMOTE_FIELDS : PROGRAM_FIELDS)]) {
    const [old, wanted] = [server[field], entry[field]];
    if (wanted === undefined) delete server[field];
    else server[field] = isTable(old) && isTable(wanted) ? mergeHeaders(old, wanted) : wanted;
  }
}

/** Where all of a repository's checkouts get the same servers, one entry serves each as its own agent. */
async function sharedServerEdit(order: Order, profile: Profile): Promise<FileEdit | undefined> {
  const { project, repository, isOwn, remove } = order;
  const client = CLIENTS[order.client];
  if (client.shares !== "servers" || !repository) return undefined;
  const worktrees = await worktreesWithAgents(order.client, repository);
  const isNeeded = (isOwn && !remove) || worktrees.length > 0;
  const connectsMain = !isOwn && !remove;
  const main = connectsMain ? profile : await profileAt(repository);
  const { path, format, section } = client.servers(project);
  function change(settings: Table): void {
    const servers = isNeeded ? tableAt(settings, ...section) : valueAt(settings, ...section);
    if (!isTable(servers)) return;
    const mainName = main && serverNameOf(handleOf(main));
    const hasMain = mainName !== undefined && mainName in servers;
    if (hasMain || !isNeeded) delete servers[WORKTREES_SERVER];
    if (!isNeeded) return;
    const launch = launchOf("mcp", hasMain ? main : undefined, "--places", placesPath());
    setServer(servers, hasMain ? mainName : WORKTREES_SERVER, { ...client.stdioFields, ...launch });
  }
  return { path, format, change };
}

async function serverEdit(order: Order, profile: Profile): Promise<{ edit: FileEdit; holdsKey: boolean }> {
  const client = CLIENTS[order.client];
  const { path, format, section } = client.servers(order.project);
  const name = serverNameOf(handleOf(profile));
  // Among shared servers, a worktree's agent would be offered in every checkout.
  if (order.remove || (order.isOwn && client.shares === "servers")) {
    const change = (settings: Table) => {
      const servers = valueAt(settings, ...section);
      if (isTable(servers)) delete servers[name];
    };
    return { edit: { path, format, change }, holdsKey: false };
  }
  // A project is copied and shared in more ways than by git, so no file in one ever gets the key.
  const target = await followLinks(path);
  const settings = settingsIn(target, (await readTextFile(target)).text, format);
  // An earlier --stdio holds, or adding a hook later would put the key where the user had kept it out.
  const earlier = valueAt(settings, ...section, name, "args");
  const stdio = order.stdio || (Array.isArray(earlier) && earlier.some((word) => PROXY_WORDS.includes(word)));
  const isLocal = holdsKeys(profile);
  const mayHoldKey = !stdio && !isLocal && !isInProject(order, target) && !gitCanSee(target);
  const headers = { Authorization: `Bearer ${profile.api_key}` };
  const remote = mayHoldKey ? client.remote?.(`${profile.url}/mcp`, headers) : undefined;
  const entry = remote ?? { ...client.stdioFields, ...launchOf(isLocal ? "mcp" : "proxy", profile) };
  const change = (settings: Table) => setServer(tableAt(settings, ...section), name, entry);
  return { edit: { path, format, change }, holdsKey: remote !== undefined };
}

function hookEdits(order: Order, profile: Profile): FileEdit[] {
  const { hook, shares } = CLIENTS[order.client];
  if (typeof hook === "string" || !(order.wake || order.remove)) return [];
  const seconds = isWokenWhenIdle(order.client) ? IDLE_SECONDS : (order.linger ?? 0);
  // OpenClaw starts its hook only once, so that one has no limit.
  const limit = order.client === "openclaw" ? [] : ["--timeout", String(seconds)];
  const where = shares === "hooks" && order.isOwn ? ["--in-worktree"] : [];
  return hook.edits({
    project: shares === "hooks" ? order.repository : order.project,
    profileFolder: profile.folder,
    launch: order.remove ? undefined : launchOf("wait", profile, "--hook", order.client, ...limit, ...where),
    seconds: seconds + GRACE_SECONDS,
  });
}

/** The main checkout's agent keeps what the client shares with that checkout. */
async function replacedEdits({ replaces, ...order }: Order): Promise<FileEdit[]> {
  if (!replaces || !order.repository) return [];
  const isMains = replaces.folder === (await profileAt(order.repository))?.folder;
  const kept = isMains ? CLIENTS[order.client].shares : undefined;
  const removal = { ...order, remove: true };
  return [
    ...(kept === "servers" ? [] : [(await serverEdit(removal, replaces)).edit]),
    ...(kept === "hooks" ? [] : hookEdits(removal, replaces)),
  ];
}

export async function planFiles(order: Order, profile: Profile): Promise<FilePlan[]> {
  const server = await serverEdit(order, profile);
  const plans = new Map<string, FilePlan>();
  const shared = await sharedServerEdit(order, profile);
  const edits = [...(await replacedEdits(order)), server.edit, ...(shared ? [shared] : [])];
  for (const edit of [...edits, ...hookEdits(order, profile)]) {
    const path = await followLinks(edit.path);
    const inProject = isInProject(order, path);
    // A cloned repository must not choose which of the user's files is edited.
    if (isInProject(order, edit.path) && !inProject) {
      throw refuse(
        `${edit.path} leads out of the project, to ${path}, so it was left alone. Remove the link.`,
      );
    }
    const plan = plans.get(path) ?? { path, edits: [], holdsKey: false, inProject };
    plan.edits.push(edit);
    plan.holdsKey ||= edit === server.edit && server.holdsKey;
    plans.set(path, plan);
  }
  return [...plans.values()];
}
