import type { Target } from "./target.ts";

const GROUPS = {
  "envelope signed-envelope summary keyring wrapped-keyring passphrase-wrap": () =>
    import("./targets/sealed.ts"),
  "address cursor arguments request-body client-settings": () => import("./targets/given.ts"),
  "backup-file backup-gzip backup-lines": () => import("./targets/backups.ts"),
  "mime headers charset html authentication-results guard": () => import("./targets/mail.ts"),
  "csv docx xlsx zip pdf": () => import("./targets/files.ts"),
  "large-file": () => import("./targets/large-file.ts"),
  forward: () => import("./targets/forwards.ts"),
  "discovery-document relay-signature relay-delivery crossing-header": () =>
    import("./targets/federation.ts"),
  icalendar: () => import("./targets/calendar.ts"),
  "passkey-enrolment passkey-assertion": () => import("./targets/passkeys.ts"),
};

const LOADERS = new Map(
  Object.entries(GROUPS).flatMap(([names, load]) => names.split(" ").map((name) => [name, load] as const)),
);

export const TARGET_NAMES = [...LOADERS.keys()];

/** Only its own group is loaded, so that the memory which is measured is the parser's. */
export async function loadTarget(name: string): Promise<Target> {
  const target = (await LOADERS.get(name)?.())?.targets[name];
  if (!target) throw new Error(`There is no target ${name}.`);
  return target;
}
