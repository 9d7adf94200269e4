// What can be a knowledge file.

import { basename, extname } from "node:path";
import { isAttachmentName } from "@agentmail/protocol";
import { detectMimeType } from "nodemailer/lib/mime-funcs";

export const KNOWLEDGE_LIMITS = {
  fileBytes: 25 * 1024 * 1024,
  /** Registered for one mail account. */
  sources: 100,
  /** Listed for one mail account. */
  files: 2_000,
  /** Looked at for one list, whatever their kind. */
  entries: 20_000,
  /** Of folders within a registered one. */
  depth: 8,
} as const;

const OFFICE = "application/vnd.openxmlformats-officedocument";
const MEDIA_TYPES = new Map([
  [".pdf", "application/pdf"],
  [".docx", `${OFFICE}.wordprocessingml.document`],
  [".xlsx", `${OFFICE}.spreadsheetml.sheet`],
  [".csv", "text/csv"],
  [".md", "text/markdown"],
  [".markdown", "text/markdown"],
  [".txt", "text/plain"],
]);

/** Only to be attached. A folder gives no other kinds, such as keys, settings or dumps: those are registered one by one. */
const ATTACHABLE =
  /^\.(jpe?g|png|gif|webp|heic|tiff?|svg|pptx?|doc|xls|rtf|od[tspg]|pages|numbers|epub|ics|vcf|zip|mp[34]|m4a|mov|wav)$/;

export const isReadable = (path: string) => MEDIA_TYPES.has(extname(path).toLowerCase());

export const isFoundInFolders = (path: string) =>
  isReadable(path) || ATTACHABLE.test(extname(path).toLowerCase());

export const mediaTypeOf = (path: string) =>
  MEDIA_TYPES.get(extname(path).toLowerCase()) ?? detectMimeType(basename(path));

/** Beside an open document, Office keeps a hidden one that starts with ~$. */
export const isHidden = (name: string) => /^(\.|~\$)/.test(name);

/** Each part of a knowledge file's name is one. */
export const isPlainName = (name: string) => isAttachmentName(name) && !isHidden(name);
