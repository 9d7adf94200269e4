// Sorts a message's parts into what a mail program shows and what it lists as attachments.
import { isMediaType } from "@agentmail/protocol";
import type { Findings } from "../findings.ts";
import { WARNINGS } from "../warnings.ts";
import { fileNamer } from "./file-names.ts";
import { declaredNameOf, headerOf, type Part, parametersOf } from "./parts.ts";

/** One piece of the body, or the same piece in several versions with the preferred one first. */
export type Shown = Part | { versions: Shown[][] };

export interface Layout {
  shown: Shown[];
  files: { name: string; contentType: string; part: Part }[];
}

const TEXT =
  /^(?:text\/(?:plain|html|enriched|rfc822-headers)|message\/(?:global-)?(?:delivery-status|disposition-notification|feedback-report))$/;
const DEEPEST = 100;

export const isMessageType = (type: string) => type === "message/rfc822" || type === "message/global";

const holdsHtml = (shown: Shown[]): boolean =>
  shown.some((piece) => ("versions" in piece ? piece.versions.some(holdsHtml) : piece.type === "text/html"));

/** RFC 2387 has the first part, unless `start` names another. Programs also put pictures first, and say nothing. */
function rootOf(related: Part): Part | undefined {
  const { start } = parametersOf(related, "content-type");
  const bare = (id: string) => id.replace(/^<|>$/g, "");
  const readable = related.children.filter(({ node, type }) => node.multipart || TEXT.test(type));
  return (
    (start && readable.find((child) => bare(headerOf(child, "content-id")) === bare(start))) || readable[0]
  );
}

export function layOut(root: Part | undefined, findings: Findings): Layout {
  const files: Layout["files"] = [];
  const nameFile = fileNamer(findings);

  function visitLeaf(part: Part, isResource: boolean): Shown[] {
    const { node, type } = part;
    const isInline = node.disposition !== "attachment" && !isResource;
    if (isInline && TEXT.test(type) && (!node.filename || part === root)) return [part];
    const name = nameFile(declaredNameOf(part, findings), type);
    const withCharset =
      node.charset && /^[\w.:-]+$/.test(node.charset) ? `${type}; charset=${node.charset}` : type;
    files.push({
      name,
      contentType: isMediaType(withCharset) ? withCharset : "application/octet-stream",
      part,
    });
    if (type.endsWith("pkcs7-mime"))
      findings.warn(
        /signed|certs/i.test(parametersOf(part, "content-type")["smime-type"] ?? "")
          ? WARNINGS.brokenStructure
          : WARNINGS.encrypted,
      );
    const isAlsoShown =
      type === "text/calendar" || isMessageType(type) || (TEXT.test(type) && node.disposition === "inline");
    return isInline && isAlsoShown ? [part] : [];
  }

  function visit(part: Part, depth: number, isResource: boolean): Shown[] {
    if (part.signed) return visit(part.signed, depth + 1, isResource);
    const kind = part.node.multipart;
    if (!kind) return visitLeaf(part, isResource);
    if (depth > DEEPEST) {
      findings.warn(WARNINGS.cut);
      return [];
    }
    if (part.children.length === 0) {
      // The boundary is missing or wrong; the text is better than nothing.
      findings.warn(WARNINGS.brokenStructure);
      return [part];
    }
    if (kind === "encrypted") findings.warn(WARNINGS.encrypted);
    const start = kind === "related" ? rootOf(part) : undefined;
    const pieces = part.children.map((child) =>
      visit(child, depth + 1, isResource || (!!start && child !== start)),
    );
    if (kind !== "alternative") return pieces.flat();
    // An invitation comes as a version of the body, but adds the time and place to it.
    const isInvitation = ([piece]: Shown[]) => !!piece && "type" in piece && piece.type === "text/calendar";
    const versions = pieces.filter((version) => version.length > 0 && !isInvitation(version)).reverse();
    // People see the HTML. A plain version may be a stub, or say something else altogether.
    versions.sort((a, b) => Number(holdsHtml(b)) - Number(holdsHtml(a)));
    return [{ versions }, ...pieces.filter(isInvitation).flat()];
  }

  return { shown: root ? visit(root, 0, false) : [], files };
}
