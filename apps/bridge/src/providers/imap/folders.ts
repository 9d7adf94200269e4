// An account's folders: between the paths that callers use and the names that the server has.
import { canonical, folded, isInside, WIDE_SLASH } from "../folder-paths.ts";
import { alreadyThere, folderMissing, inQuotes, insideItself, spelledOtherwise } from "../mail/faults.ts";
import { type FolderRole, type MailFolder, onFault, refused } from "../mail-provider.ts";
import type { Connection } from "./connection.ts";
import { isRefusal, unlessRefused } from "./faults.ts";
import { type Access, OpenFolder } from "./open-folder.ts";
import { withRoles } from "./roles.ts";
import { atom, atoms, pairsOf, stringOf, stringsOf, text } from "./syntax.ts";

export interface KnownFolder extends MailFolder {
  /** As the server spelled it, and is given it back. */
  name: string;
}

const USUAL_NAMES = { sent: "Sent", drafts: "Drafts", trash: "Trash" };

export class Folders {
  /** From the last listing. Stale entries are found out when the server refuses them. */
  #known: KnownFolder[] = [];
  /** Levels that hold folders and no mail. */
  #shells: { path: string; name: string }[] = [];
  #delimiter = "";

  async list(connection: Connection): Promise<KnownFolder[]> {
    const { prefix } = connection.namespace;
    const found = new Map<string, { path: string; name: string; flags: string[] }>();
    const asksForRoles = connection.has("SPECIAL-USE") && connection.has("LIST-EXTENDED");
    const list = (options: boolean) =>
      connection.run(
        "LIST",
        [text(""), text("*"), ...(options ? [atom("RETURN"), atoms("SPECIAL-USE")] : [])],
        {
          untagged: {
            LIST: ({ attributes: [flags, separator, spelling] = [] }) => {
              const [name, delimiter] = [stringOf(spelling), stringOf(separator)];
              const whole = connection.decodeName(name);
              const own = whole.startsWith(prefix) ? whole.slice(prefix.length) : whole;
              const levels = delimiter ? own.split(delimiter) : [own];
              let path = canonical(
                levels
                  .map((level) => level.replaceAll("/", WIDE_SLASH))
                  .join("/")
                  .normalize("NFC"),
              );
              // "INBOX.INBOX" is not the inbox.
              if (path === "INBOX" && own !== whole) path = "INBOX/INBOX";
              if (path === "INBOX") this.#delimiter = delimiter;
              if (path) found.set(path, { path, name, flags: stringsOf(flags) });
            },
          },
        },
      );
    if (!asksForRoles || !(await list(true).catch(unlessRefused))) await list(false);

    const all = [...found.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
    const isShell = ({ flags }: { flags: string[] }) =>
      flags.some((flag) => /^\\(noselect|nonexistent)$/i.test(flag));
    this.#shells = all.filter(isShell);
    this.#known = withRoles(all.filter((folder) => !isShell(folder)));
    return this.#known;
  }

  async withCounts(connection: Connection, folder: KnownFolder): Promise<MailFolder> {
    const counts = await countMail(connection, folder).catch(unlessRefused);
    return { path: folder.path, role: folder.role, ...counts };
  }

  /** Always asks the server anew, so that nothing about the folder is stale. */
  async open(connection: Connection, path: string, access: Access = "read"): Promise<OpenFolder> {
    const isWanted = (folder: KnownFolder) => folder.path === canonical(path);
    const remembered = this.#known.find(isWanted);
    const opened = remembered && (await OpenFolder.open(connection, remembered, access).catch(unlessRefused));
    if (opened) return opened;
    const listed = (await this.list(connection)).find(isWanted);
    if (!listed) throw folderMissing(path);
    return OpenFolder.open(connection, listed, access);
  }

  /** Null if it is gone. */
  openIfThere(connection: Connection, path: string): Promise<OpenFolder | null> {
    return this.open(connection, path).catch(onFault("folder_missing", null));
  }

  async withRole(connection: Connection, role: FolderRole): Promise<string | undefined> {
    return (await this.list(connection)).find((folder) => folder.role === role)?.path;
  }

  async ensure(connection: Connection, role: keyof typeof USUAL_NAMES): Promise<string> {
    const existing = await this.withRole(connection, role);
    if (existing) return existing;
    // Another call may be quicker.
    await this.create(connection, USUAL_NAMES[role]).catch(onFault("folder_exists", undefined));
    return USUAL_NAMES[role];
  }

  async create(connection: Connection, wanted: string): Promise<void> {
    const path = canonical(wanted);
    const exists = async () => (await this.list(connection)).some((folder) => folder.path === path);
    if (await exists()) throw alreadyThere(path);
    const name = text(this.#nameFor(connection, path));
    await connection.run("CREATE", [name]).catch(async (error) => {
      throw isRefusal(error) && (error.code === "ALREADYEXISTS" || (await exists()))
        ? alreadyThere(path)
        : error;
    });
    // Many mail programs show only what is subscribed.
    await connection.run("SUBSCRIBE", [name]).catch(unlessRefused);
  }

  async rename(connection: Connection, from: string, to: string): Promise<void> {
    const [path, newPath] = [canonical(from), canonical(to)];
    // RFC 3501, section 6.3.5: that would empty the inbox into the new folder.
    if (path === "INBOX") throw refused("The inbox can't be renamed. Move its messages instead.");
    const all = [...(await this.list(connection)), ...this.#shells];
    const source = all.find((folder) => folder.path === path);
    if (!source) throw folderMissing(from);
    if (all.some((folder) => folder.path === newPath)) throw alreadyThere(newPath);
    if (newPath.startsWith(`${path}/`)) throw insideItself();
    const newName = this.#nameFor(connection, newPath);
    // Some servers won't rename the open folder, and others hang up afterwards.
    await this.open(connection, "INBOX");
    await connection.run("RENAME", [text(source.name), text(newName)]).catch((error) => {
      throw isRefusal(error) && error.code === "ALREADYEXISTS" ? alreadyThere(newPath) : error;
    });
    this.#known = [];
    for (const { name } of all.filter((folder) => isInside(folder.path, path))) {
      await connection.run("UNSUBSCRIBE", [text(name)]).catch(unlessRefused);
      await connection
        .run("SUBSCRIBE", [text(newName + name.slice(source.name.length))])
        .catch(unlessRefused);
    }
  }

  /** The server's name for a folder that is yet to be. */
  #nameFor(connection: Connection, path: string): string {
    const { prefix, delimiter: announced } = connection.namespace;
    const delimiter = this.#delimiter || announced;
    const levels = path.split("/");
    if (/[\p{Cc}*%]/u.test(path) || /^[~#]/.test(path) || levels.some((level) => /^\.*$|^\s|\s$/.test(level)))
      throw refused(
        `${inQuotes(path)} can't be a folder's name. Leave out control characters, * and %, a leading ~ or #, empty levels, and spaces around a level.`,
      );
    const others = [...this.#known, ...this.#shells];
    const parent = others
      .filter((folder) => folded(path).startsWith(`${folded(folder.path)}/`))
      .sort(
        (a, b) =>
          b.path.length - a.path.length || Number(path.startsWith(b.path)) - Number(path.startsWith(a.path)),
      )[0];
    // Gmail and Exchange ignore case, and would put "trash/Old" into Trash.
    if (parent && !path.startsWith(`${parent.path}/`)) throw spelledOtherwise(parent.path);
    if (!delimiter && levels.length > 1)
      throw refused("This server has no subfolders. Choose a name without /.");
    if (delimiter && levels.some((level) => level.includes(delimiter)))
      throw refused(
        `This server allows no ${inQuotes(delimiter)} in a folder's name. Choose a name without it.`,
      );
    const encoded = (some: string[]) => connection.encodeName(some.join(delimiter).normalize("NFC"));
    if (!parent || parent.path === "INBOX") return connection.encodeName(prefix) + encoded(levels);
    // Below a folder that exists, the server's name for it counts: it may be in another namespace.
    return parent.name + delimiter + encoded(levels.slice(parent.path.split("/").length));
  }
}

async function countMail(connection: Connection, folder: KnownFolder) {
  // STATUS counts mail that is flagged as deleted. Gmail keeps none, and is slow to open a folder.
  if (connection.isGmail) {
    let status = pairsOf([]);
    await connection.run("STATUS", [text(folder.name), atoms("MESSAGES", "UNSEEN")], {
      untagged: {
        STATUS: ({ attributes }) => {
          status = pairsOf(attributes?.[1]);
        },
      },
    });
    return {
      total: Number(stringOf(status.get("MESSAGES"))),
      unread: Number(stringOf(status.get("UNSEEN"))),
    };
  }
  const open = await OpenFolder.open(connection, folder, "read");
  return {
    total: open.exists - (await open.search(atoms("DELETED"))).length,
    unread: (await open.search(atoms("UNSEEN", "UNDELETED"))).length,
  };
}
