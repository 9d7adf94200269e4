// A message from outside, decoded and cleaned, but not yet guarded or masked.

export interface Person {
  /** Bare, with its domain in lower case. */
  address: string;
  name: string | null;
}

export interface Head {
  /** The first real address of From, never one in a display name. It may lack a domain. Null if there is none. */
  from: Person | null;
  /** True if the message has several From headers or addresses, so that a reply would have to guess. */
  isFromAmbiguous: boolean;
  to: Person[];
  cc: Person[];
  bcc: Person[];
  replyTo: Person[];
  /** One line, of at most 998 characters; empty if there is none. */
  subject: string;
  sentAt: number | null;
  /** Each of these ids is printable ASCII in angle brackets, with no space, and so is safe in a header. */
  messageId: string | null;
  inReplyTo: string | null;
  references: string[];
  /** Every header in order, unfolded, decoded and cleaned, with its name in lower case. */
  headers: { name: string; value: string }[];
  /** Sentences of our own, which quote nothing. */
  warnings: string[];
}

export interface AttachedFile {
  /** A plain file name that `isAttachmentName` takes, unique in its message by `nameKey`. */
  name: string;
  /** One that `isMediaType` takes. */
  contentType: string;
  size: number;
}

export interface Mail extends Head {
  /** Readable text, whole. */
  body: string;
  /** Text that was dropped as hidden. Only the guard sees it. */
  hidden: string;
  attachments: AttachedFile[];
}

export interface GivenFile {
  name: string;
  /** May name a charset. */
  contentType: string;
  content: Uint8Array;
}

export interface FileText {
  /** Null for a kind of file that has no text, or for one that could not be read, which `warnings` then says. */
  text: string | null;
  hidden: string;
  warnings: string[];
}

/** No input makes these throw, hang or exhaust memory: what cannot be read comes back empty, with a warning. */
export interface Reader {
  head(raw: Uint8Array): Promise<Head>;
  /** `isWhole` is false for a message of which only the start was fetched. */
  mail(raw: Uint8Array, isWhole: boolean): Promise<Mail>;
  /** By the name that `mail` gives it. */
  attachment(raw: Uint8Array, name: string): Promise<(AttachedFile & { content: Uint8Array }) | null>;
  text(file: GivenFile): Promise<FileText>;
  close(): Promise<void>;
}
