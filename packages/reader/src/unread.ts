// What stands in for a message or a file that could not be read.
import type { FileText, Head, Mail } from "./mail.ts";
import type { Warning } from "./warnings.ts";

export const unreadHead = (warning: Warning): Head => ({
  from: null,
  isFromAmbiguous: false,
  to: [],
  cc: [],
  bcc: [],
  replyTo: [],
  subject: "",
  sentAt: null,
  messageId: null,
  inReplyTo: null,
  references: [],
  headers: [],
  warnings: [warning],
});

export const unreadMail = (head: Head, warning: Warning): Mail => ({
  ...head,
  body: "",
  hidden: "",
  attachments: [],
  warnings: [...new Set([...head.warnings, warning])],
});

export const unreadFile = (warning: Warning): FileText => ({ text: null, hidden: "", warnings: [warning] });
