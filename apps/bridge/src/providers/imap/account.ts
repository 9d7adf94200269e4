import { X509Certificate } from "node:crypto";
import { isIP, isIPv4 } from "node:net";
import { orElse } from "@agentmail/protocol";
import { z } from "zod";

function isLoopback(host: string): boolean {
  return host.toLowerCase() === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
}

function isCertificate(pem: string): boolean {
  return orElse(() => new X509Certificate(pem).raw.length > 0, false);
}

const oneLine = z.string().regex(/^\P{Cc}+$/u, "must be one line, and not empty");

const server = z
  .strictObject({
    host: z
      .string()
      .refine((host) => isIP(host) > 0 || /^[\w.-]{1,253}$/.test(host), "must be a host name, with no port"),
    port: z.int().min(1).max(65_535),
    security: z.enum(["tls", "starttls", "none"]),
    user: oneLine,
  })
  .refine(({ host, security }) => security !== "none" || isLoopback(host), {
    path: ["security"],
    message: 'must be "tls" or "starttls" for a server on another machine',
  });

export const imapAccount = z.strictObject({
  address: z.string().regex(/^[^\s\p{Cc}<>@]+@[^\s\p{Cc}<>@]+$/u, "must be a bare mail address"),
  imap: server,
  /** Null for an account that only reads. */
  smtp: server.nullable(),
  password: oneLine.optional(),
  /** Whose tokens both servers are given by XOAUTH2, in place of a password. */
  signIn: z.enum(["microsoft-imap", "google"]).optional(),
  /** Where it differs from `password`. */
  smtpPassword: oneLine.optional(),
  /** Trusted in place of the usual authorities, for both servers. */
  ca: z.string().refine(isCertificate, "must be a certificate in PEM").optional(),
  /** Whether the provider puts what SMTP sends into Sent. Absent: unknown. */
  filesOwnSent: z.boolean().optional(),
});

export type ImapAccount = z.infer<typeof imapAccount>;
export type Server = ImapAccount["imap"];

/** The options that imapflow and nodemailer share. */
export function endpoint({ host, port, security }: Server, ca: string | undefined) {
  return {
    // A resolver must have no say in where a password goes in the clear.
    host: security === "none" && !isIP(host) ? "127.0.0.1" : host,
    port,
    secure: security === "tls",
    // Said outright, or NODE_TLS_REJECT_UNAUTHORIZED would decide.
    tls: { rejectUnauthorized: true, minVersion: "TLSv1.2" as const, ...(ca && { ca }) },
    logger: false as const,
  };
}

export type Endpoint = Omit<Server, "user">;
