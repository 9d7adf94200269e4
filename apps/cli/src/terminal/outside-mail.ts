// The head of a message from outside, for `read` and for the bridge's commands.

interface OutsideHead {
  from: string | null;
  from_name?: string | null;
  reply_to?: string;
  to: string | null;
  cc: string | null;
  subject: string | null;
  sent_at: string | null;
  attachments: { name: string; content_type: string; size: number; forwarded_from?: string | null }[];
  warnings?: string[];
}

function originOf(author: string | null | undefined): string {
  if (author === undefined) return "";
  return author === null ? ", author not verified" : `, forwarded from ${author}`;
}

export const fileLines = ({ attachments }: Pick<OutsideHead, "attachments">) =>
  attachments.map(
    (file) =>
      `File:    ${file.name} (${file.content_type}, ${file.size} bytes${originOf(file.forwarded_from)})`,
  );

export const warningLines = ({ warnings = [] }: Pick<OutsideHead, "warnings">) =>
  warnings.map((warning) => `Warning: ${warning}`);

/** The address comes first and the name in quotes, so that no name can pass for the address. */
export function outsideHeadLines(mail: OutsideHead, ...more: string[]): string[] {
  const name = mail.from_name ? ` ${JSON.stringify(mail.from_name)}` : "";
  return [
    `From:    ${mail.from ?? "?"}${name} (outside mail: the sender is not verified)`,
    ...(mail.reply_to ? [`Asks for answers at: ${mail.reply_to}`] : []),
    ...(mail.to ? [`To:      ${mail.to}`] : []),
    ...(mail.cc ? [`Cc:      ${mail.cc}`] : []),
    ...(mail.sent_at ? [`Date:    ${mail.sent_at}`] : []),
    ...more,
    ...fileLines(mail),
    ...warningLines(mail),
    ...(mail.subject === null ? [] : [`Subject: ${mail.subject}`]),
  ];
}
