// Mail that no person sent by hand. To answer it is useless at best, and at worst a loop (RFC 3834 §2).
import { type Field, valuesOf } from "@agentmail/reader/mime/fields";

const LIST_FIELD = /^(?:list-|mailing-list$|x-mailing-list$|x-beenthere$|x-mailman-version$)/;
const ROBOT_FIELD =
  /^x-(?:auto-?reply(?:-from)?|auto-?respond(?:er)?|auto-?generated|loop|failed-recipients|cron-env|ms-exchange-inbox-rules-loop)$/;
/** Against the local part in lower case, with a hyphen for each run of other signs. */
const ROBOT_ADDRESS =
  /(?:^|-)(?:no-?reply|do-?not-?reply|dont-?reply|ne-?pas-?repondre|no-?responder|non-?rispondere|nicht-?antworten|keine-?antwort|nao-?responda|auto-?reply|bounces?|mailer-?daemon)(?:-|\d|$)|^(?:postmaster|listserv|majordomo|notifications?|newsletter)(?:-|$)|^owner-.|.-(?:request|owner)$/;

export function machineSign(fields: Field[], sender: string): string | undefined {
  const has = (name: string, pattern: RegExp) => valuesOf(fields, name).some((value) => pattern.test(value));
  const isNamed = (pattern: RegExp) => fields.some(({ name }) => pattern.test(name));
  if (isNamed(LIST_FIELD) || has("precedence", /list|bulk|junk/i))
    return "A list sent it, or it went out in bulk.";
  const isAutomatic =
    has("auto-submitted", /^(?!no\s*(?:[;(]|$))/i) ||
    has("precedence", /auto/i) ||
    has("x-auto-response-suppress", /\b(?:all|autoreply|oof)\b/i) ||
    has("return-path", /^<\s*>$/) ||
    has("content-type", /^multipart\/report/i) ||
    isNamed(ROBOT_FIELD);
  if (isAutomatic) return "A machine sent it.";
  const localPart = sender.replace(/@[^@]*$/, "").replace(/[^a-z\d]+/g, "-");
  return ROBOT_ADDRESS.test(localPart) ? "Its sender is an address that nobody reads." : undefined;
}
