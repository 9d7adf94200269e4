import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { appendFile, mkdir, readFile, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Looks at the disk, so that it is right even where git is missing or distrusts the repository. */
function repositoryAround(path: string): string | undefined {
  if (existsSync(join(path, ".git"))) return path;
  return dirname(path) === path ? undefined : repositoryAround(dirname(path));
}

/** The checkout that holds the folder, or else that folder. */
export async function projectAround(folder: string): Promise<string> {
  const here = await realpath(folder).catch(() => folder);
  return repositoryAround(here) ?? here;
}

export const currentProject = () => projectAround(process.cwd());

function git(repository: string, ...args: string[]) {
  // Inside a git hook, these would point at another repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  return spawnSync("git", args, { cwd: repository, env, encoding: "utf8" });
}

/** Of a linked worktree, its repository's main checkout. Of any other folder, that folder. */
export function mainWorktreeOf(project: string): string {
  if (!statSync(join(project, ".git"), { throwIfNoEntry: false })?.isFile()) return project;
  const found = git(project, "rev-parse", "--git-common-dir");
  const shared = found.status === 0 ? resolve(project, found.stdout.replace(/\r?\n$/, "")) : "";
  return basename(shared) === ".git" ? realpathSync(dirname(shared)) : project;
}

/** Of a linked worktree, git's own folder for it, which stays when the worktree is moved. Anything else is given back. */
export function lastingNameOf(place: string): string {
  const link = join(place, ".git");
  if (!isAbsolute(place) || !statSync(link, { throwIfNoEntry: false })?.isFile()) return place;
  const folder = resolve(place, readFileSync(link, "utf8").replace(/^gitdir: |\r?\n$/g, ""));
  const isLinked = dirname(folder).endsWith(join(sep, ".git", "worktrees")) && existsSync(folder);
  return isLinked ? realpathSync(folder) : place;
}

/** Whether a commit could take the file. The path must be free of links. In doubt, it could. */
export function gitCanSee(path: string): boolean {
  const repository = repositoryAround(dirname(path));
  // A tracked file never counts as ignored.
  return repository !== undefined && git(repository, "check-ignore", "--quiet", "--", path).status !== 0;
}

/** Ignores a file in this clone only, so that the repository itself does not change. */
export async function excludeFromGit(path: string): Promise<void> {
  const repository = repositoryAround(dirname(path));
  if (!repository || !gitCanSee(path)) return;
  const found = git(repository, "rev-parse", "--git-path", "info/exclude");
  if (found.status !== 0) return;
  const list = resolve(repository, found.stdout.trim());
  const pattern = `/${relative(repository, path)
    .replaceAll(sep, "/")
    .replace(/[\\*?[ ]/g, "\\$&")}`;
  const earlier = await readFile(list, "utf8").catch(() => "");
  if (earlier.split(/\r?\n/).includes(pattern)) return;
  await mkdir(dirname(list), { recursive: true });
  await appendFile(list, `${/[^\n]$/.test(earlier) ? "\n" : ""}${pattern}\n`);
}
