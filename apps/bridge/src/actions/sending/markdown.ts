// The HTML version of mail that is written in Markdown. It holds nothing that the owner cannot read in the source.
import MarkdownIt from "markdown-it";
import { type Outgoing, SIGNATURE_MARK } from "../../store/outgoing.ts";

// A picture would be fetched from wherever the writer likes, and a definition or an entity would spell hidden text.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable([
  "image",
  "reference",
  "entity",
]);
parser.validateLink = (href) => /^(https?|mailto|tel):/i.test(href);

const plain = (text: string) =>
  `<div style="white-space:pre-wrap">${parser.utils.escapeHtml(text).replaceAll("\n", "<br>")}</div>\n`;

export function toHtml({ body, appended }: Outgoing): string {
  const at = body.lastIndexOf(SIGNATURE_MARK);
  const [text, signature] = at < 0 ? [body, ""] : [body.slice(0, at), body.slice(at).trimStart()];
  return parser.render(text) + (signature && plain(signature)) + (appended ? `<br>${plain(appended)}` : "");
}
