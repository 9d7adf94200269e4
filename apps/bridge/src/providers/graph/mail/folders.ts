// A mailbox's folders: between the paths that callers use and Graph's ids.
import type { MailFolder as GraphFolder } from "@microsoft/microsoft-graph-types";
import { canonical, WIDE_SLASH } from "../../folder-paths.ts";
import { folderMissing } from "../../mail/faults.ts";
import { type FolderRole, type MailFolder, refused } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import { getIfThere } from "../service.ts";
import { fewAtOnce, firstOf, folderUrl } from "./odata.ts";

export interface Folder extends Required<MailFolder> {
  id: string;
  /** As Outlook shows it. */
  name: string;
  parentId: string;
  /** Null at the top. */
  parent: Folder | null;
}

/** These names hold in every language. */
const WELL_KNOWN = new Map<FolderRole, string>([
  ["inbox", "inbox"],
  ["sent", "sentitems"],
  ["drafts", "drafts"],
  ["trash", "deleteditems"],
  ["junk", "junkemail"],
  ["archive", "archive"],
]);
const FIELDS = "id,displayName,parentFolderId,childFolderCount,totalItemCount,unreadItemCount";

export class Folders {
  readonly #graph: WebService;
  readonly #roles = new Map<string, FolderRole>();
  /** From the last listing. */
  #known = new Map<string, Folder>();

  constructor(graph: WebService) {
    this.#graph = graph;
  }

  /** Those with a role first. */
  async list(): Promise<Folder[]> {
    await this.#learnRoles();
    const all = (await this.#below(null)).sort((one, other) => (one.path < other.path ? -1 : 1));
    const withRole = [...WELL_KNOWN.keys()].flatMap((role) => all.filter((folder) => folder.role === role));
    this.#known = new Map([...withRole, ...all].map((folder) => [folder.path, folder]));
    return [...this.#known.values()];
  }

  /** Undefined if it is gone. Another program may have renamed or moved it, so Graph is asked each time. */
  async find(path: string): Promise<Folder | undefined> {
    const remembered = this.#known.get(canonical(path));
    if (remembered && (await this.#isInPlace(remembered))) return remembered;
    return (await this.list()).find((folder) => folder.path === canonical(path));
  }

  async open(path: string): Promise<Folder> {
    const folder = await this.find(path);
    if (folder) return folder;
    throw folderMissing(path);
  }

  async withRole(role: FolderRole): Promise<Folder> {
    const hasRole = (folder: Folder) => folder.role === role;
    const remembered = [...this.#known.values()].find(hasRole);
    const folder =
      remembered && (await this.#isInPlace(remembered)) ? remembered : (await this.list()).find(hasRole);
    if (folder) return folder;
    throw refused(`The mailbox has no ${role} folder. Open it once in Outlook.`);
  }

  async #isInPlace(folder: Folder | null): Promise<boolean> {
    if (!folder || folder.role === "inbox") return true;
    const now = await getIfThere<GraphFolder>(this.#graph, folderUrl(folder.id), { $select: FIELDS });
    const isSame = now?.displayName === folder.name && now.parentFolderId === folder.parentId;
    return isSame && this.#isInPlace(folder.parent);
  }

  async #learnRoles(): Promise<void> {
    const learnt = new Set(this.#roles.values());
    const unknown = [...WELL_KNOWN].filter(([role]) => !learnt.has(role));
    await fewAtOnce(unknown, async ([role, name]) => {
      // Only the archive may be missing. Without Trash's id, mail could be put there with no approval.
      const folder = await (role === "archive"
        ? getIfThere<GraphFolder>(this.#graph, folderUrl(name), { $select: "id" })
        : this.#graph.json<GraphFolder>(folderUrl(name), { query: { $select: "id" } }));
      if (folder?.id) this.#roles.set(folder.id, role);
    });
  }

  async #below(parent: Folder | null): Promise<Folder[]> {
    const { items } = await firstOf<GraphFolder & { "@odata.type"?: string }>(
      this.#graph,
      parent ? `${folderUrl(parent.id)}/childFolders` : "/me/mailFolders",
      { $select: FIELDS, $top: 250 },
    );
    // A search folder only shows mail that lies elsewhere.
    const real = items.filter((item) => !item["@odata.type"]?.endsWith("mailSearchFolder"));
    // A German mailbox may have an "Inbox" beside its inbox, and two names may differ only in their slashes.
    const taken = new Set(parent ? [] : ["inbox"]);
    const siblings = real
      .toSorted((one, other) => (String(one.id) < String(other.id) ? -1 : 1))
      .map(({ id = "", displayName, parentFolderId, childFolderCount, totalItemCount, unreadItemCount }) => {
        const role = this.#roles.get(id) ?? null;
        const name = displayName ?? "";
        const plain = name.replaceAll("/", WIDE_SLASH).normalize() || "(no name)";
        let level = plain;
        for (let number = 2; taken.has(level.toLowerCase()); number++) level = `${plain} (${number})`;
        if (role !== "inbox") taken.add(level.toLowerCase());
        const path = role === "inbox" ? "INBOX" : parent ? `${parent.path}/${level}` : level;
        const counts = { total: totalItemCount ?? 0, unread: unreadItemCount ?? 0 };
        const folder = { id, path, role, name, parent, parentId: parentFolderId ?? "", ...counts };
        return { folder, hasChildren: childFolderCount !== 0 };
      });
    const parents = siblings.filter(({ hasChildren }) => hasChildren);
    const deeper = await fewAtOnce(parents, ({ folder }) => this.#below(folder));
    return [...siblings.map(({ folder }) => folder), ...deeper.flat()];
  }
}
