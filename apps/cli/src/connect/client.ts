import type { Format, Table } from "../config-formats/format.ts";

interface SettingsEdit {
  path: string;
  format: Format;
  change(settings: Table): void;
}

/** A file that is all ours. Without text, it is removed. */
interface WholeFile {
  path: string;
  text: string | undefined;
}

export type FileEdit = SettingsEdit | WholeFile;

export interface Launch {
  command: string;
  args: string[];
}

interface HookOrder {
  /** The project's folder. Absent for the user's own settings. */
  project: string | undefined;
  /** The profile whose earlier hook is replaced or removed. */
  profileFolder: string;
  /** Absent to remove the hook. */
  launch: Launch | undefined;
  /** How long the hook may run. */
  seconds: number;
}

export interface Client {
  title: string;
  /** Whether it has settings for one project. */
  hasProjects: boolean;
  /** What it takes from the main checkout in a linked worktree, in place of the worktree's own. */
  shares?: "servers" | "hooks";
  servers(project: string | undefined): { path: string; format: Format; section: string[] };
  /** Absent if its file takes only programs to start. */
  remote?(url: string, headers: Record<string, string>): Table;
  /** What a program's entry needs besides `command` and `args`. */
  stdioFields?: Table;
  /** What the user does next. */
  afterwards: string;
  /** Or in words, why it has none. */
  hook: string | { edits(order: HookOrder): FileEdit[]; afterwards?: string };
}
