// How a list says that it can be left: RFC 2369 and RFC 8058. Nothing is fetched or sent here.

import { orElse } from "@agentmail/protocol";
import type { Head } from "./mail.ts";
import { bareAddress } from "./mime/address.ts";

export type UnsubscribeMethod =
  | { kind: "one_click"; url: string }
  | { kind: "mailto"; to: string; subject: string; body: string }
  | { kind: "page"; url: string };

const LONGEST_LINK = 4_000;
const LONGEST_TEXT = 900;
/** A list's token needs nothing else, and the owner can check this much by eye. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;

function httpsOf(link: string): string | undefined {
  const url = /^https:\/\//i.test(link) && URL.canParse(link) ? new URL(link) : undefined;
  return url && !url.username && !url.password ? url.href : undefined;
}

function decode(text: string): string | undefined {
  // Not URLSearchParams: in RFC 6068 a plus is a plus.
  return orElse(() => decodeURIComponent(text), undefined);
}

/** One recipient, a subject and a body. Any other field, such as cc, is ignored. */
function mailtoOf(link: string): UnsubscribeMethod | undefined {
  const [, recipient = "", query = ""] = /^mailto:([^?]*)\??(.*)$/i.exec(link) ?? [];
  const field = (name: string) => decode(new RegExp(`(?:^|&)${name}=([^&]*)`, "i").exec(query)?.[1] ?? "");
  const to = bareAddress((recipient ? decode(recipient) : field("to")) ?? "");
  const subject = field("subject");
  const body = field("body")?.replace(/\r\n?/g, "\n");
  if (!to || subject === undefined || body === undefined) return undefined;
  if (
    UNSAFE.test(subject + body.replaceAll("\n", "")) ||
    Math.max(subject.length, body.length) > LONGEST_TEXT
  )
    return undefined;
  return { kind: "mailto", to, subject: subject || "unsubscribe", body: body || "unsubscribe" };
}

/** The caller must still check that a URL's host is public, when it connects. */
export function unsubscribeMethodOf({ headers }: Head): UnsubscribeMethod | null {
  const first = (name: string) => headers.find((header) => header.name === name)?.value ?? "";
  const links = Array.from(first("list-unsubscribe").matchAll(/<([^<>]*)>/g), ([, link = ""]) => link)
    .filter((link) => link.length <= LONGEST_LINK)
    // Folding leaves spaces in a long link. In a mailto's subject they were more likely meant.
    .map((link) => link.trim().replace(/^(?!mailto:).*|^[^?]*/i, (part) => part.replaceAll(" ", "")));
  const url = links.map(httpsOf).find(Boolean);
  if (url && /^List-Unsubscribe ?= ?One-Click$/i.test(first("list-unsubscribe-post")))
    return { kind: "one_click", url };
  return links.map(mailtoOf).find(Boolean) ?? (url ? { kind: "page", url } : null);
}
