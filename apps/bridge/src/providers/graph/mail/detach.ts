// Takes the files out of a message that is too large for one request.
import { Findings } from "@agentmail/reader/findings";
import {
  contentOf,
  declaredNameOf,
  headerOf,
  type Part,
  parametersOf,
  splitParts,
} from "@agentmail/reader/mime/parts";

export interface DetachedFile {
  name: string;
  contentType: string;
  isInline: boolean;
  contentId: string | undefined;
  bytes: Buffer;
}

/** A signature or a cipher covers the parts of any other kind. */
const OPEN_KINDS = ["mixed", "related", "alternative"];
const EMPTY_PART = Buffer.from("Content-Type: text/plain\r\n\r\n");

const isFile = ({ node, type }: Part) =>
  !node.multipart && (node.disposition === "attachment" || !!node.filename || !type.startsWith("text/"));

async function fileOf(part: Part): Promise<DetachedFile> {
  const { node, type } = part;
  const contentId = headerOf(part, "content-id").replace(/^<|>$/g, "") || undefined;
  return {
    name: declaredNameOf(part, new Findings()) || "attachment",
    contentType: node.charset ? `${type}; charset=${node.charset}` : type,
    isInline: contentId !== undefined && node.disposition !== "attachment",
    contentId,
    bytes: await contentOf(part),
  };
}

/** Undefined if they cannot be taken out without changing or losing something. */
export async function detachFiles(raw: Buffer): Promise<{ rest: Buffer; files: DetachedFile[] } | undefined> {
  const findings = new Findings();
  const root = await splitParts(raw, findings);
  if (!root || findings.warnings.length > 0) return undefined;
  const files: DetachedFile[] = [];
  let isSealed = false;

  async function without(part: Part): Promise<Buffer[]> {
    const { node, children, chunks } = part;
    if (!node.multipart || children.length === 0) return [node.getHeaders(), ...chunks];
    isSealed ||= !OPEN_KINDS.includes(node.multipart);
    const kept: Buffer[][] = [];
    for (const child of children) {
      if (isFile(child)) files.push(await fileOf(child));
      else kept.push(await without(child));
    }
    const edge = `--${parametersOf(part, "content-type").boundary}`;
    const framed = (pieces: Buffer[]) => [Buffer.from(`${edge}\r\n`), ...pieces, Buffer.from("\r\n")];
    return [
      node.getHeaders(),
      ...(kept.length > 0 ? kept : [[EMPTY_PART]]).flatMap(framed),
      Buffer.from(`${edge}--\r\n`),
    ];
  }

  const rest = Buffer.concat(await without(root));
  return isSealed ? undefined : { rest, files };
}
