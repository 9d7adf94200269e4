// Tracking links are hundreds of characters each, and would push a newsletter's text off the first page.

const LONG_LINK = /https?:\/\/[^\s<>"]{150,}/g;
/** Up to this many characters in all they stay whole, as the one link of a sign-up mail has to. */
const ROOM = 3_000;
const KEPT_CHARACTERS = 60;

export function shortenLinks(text: string): string {
  if ((text.match(LONG_LINK) ?? []).join("").length <= ROOM) return text;
  return text.replace(LONG_LINK, (link) => {
    // The host is never cut: its start alone could pass for another.
    const [, origin = "", path = ""] = /^([a-z]+:\/\/[^/?#]*)([^?#]*)/.exec(link) ?? [];
    return `${origin}${path.slice(0, Math.max(KEPT_CHARACTERS - origin.length, 1))}…${/[)\].,;]{0,3}$/.exec(link.slice(-3))?.[0]}`;
  });
}
