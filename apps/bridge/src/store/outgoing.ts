// Mail to the outside, as a request or a reply stores it.
import type { Person } from "@agentmail/reader";

/** Where a file's bytes are. `origin` is for the owner. */
export type AttachmentSource =
  { registered: string } | { message: number; attachment: string; origin: string } | { uploadedAs: string };

export type OutgoingAttachment = AttachmentSource & {
  /** As recipients see it. */
  name: string;
  size: number;
  sha256: string;
};

export const SIGNATURE_MARK = "\n\n-- \n";

/** A finished message, with every placeholder restored and the signature in its body. */
export interface Outgoing {
  from: Person;
  to: string[];
  cc: string[];
  bcc: string[];
  subject: string;
  body: string;
  /** The body is Markdown, and goes out as HTML too. */
  isMarkdown?: true;
  /** Plain text below the body: a quoted or a forwarded message. */
  appended?: string;
  inReplyTo: string | null;
  references: string[];
  /** Its attachments, under the name that stored requests have for them. */
  enclosures?: OutgoingAttachment[];
  /** Written by a rule. */
  isAutomatic?: true;
}
