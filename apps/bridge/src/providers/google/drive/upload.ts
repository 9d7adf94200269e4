// Sees an upload through. Drive makes one file at most under a reserved id, so every step may be taken again.

import { createHash } from "node:crypto";
import { backOff } from "@agentmail/protocol";
import type { GivenFile } from "@agentmail/reader";
import { pause } from "../../../platform/loop.ts";
import { hasFault, ProviderError, refused, unavailable } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import { driveFileOf, type FileResource, isId, lookUp, trashFile } from "./files.ts";
import { TAKEN, transferOf } from "./transfer.ts";

const MOST_FAILURES = 4;

const inDoubt = (cause: string) =>
  new ProviderError("in_doubt", `The file may be in Google Drive: look before you upload it again. ${cause}`);

/** Undefined if Drive gives no checksum. */
function hasContent({ sha256Checksum, md5Checksum }: FileResource, content: Uint8Array): boolean | undefined {
  const [algorithm, sum] = sha256Checksum ? ["sha256", sha256Checksum] : ["md5", md5Checksum];
  return sum ? createHash(algorithm).update(content).digest("hex") === sum.toLowerCase() : undefined;
}

interface Arrival {
  stored: FileResource;
  /** Whether this upload made it: Drive has said so, or it was there before, or an answer was lost. */
  origin: "ours" | "earlier" | "unknown";
}

/** It throws `in_doubt` for whatever goes wrong once the file may exist. */
async function deliver(
  google: WebService,
  ref: string,
  file: GivenFile,
  firstRetryMs: number,
): Promise<Arrival> {
  const transfer = transferOf(google, ref, file);
  // Not finding the file does not unset it: a request whose answer was lost may still be on its way.
  let origin: Arrival["origin"] | undefined;
  try {
    for (let failures = 0; failures <= MOST_FAILURES; failures++) {
      if (failures > 0) await pause(backOff(failures - 1, firstRetryMs), google.signal);
      const answer = await transfer().catch((error) => {
        if (!hasFault(error, "in_doubt")) throw error;
        origin ??= "unknown";
      });
      if (answer?.status === TAKEN) origin ??= "earlier";
      else if (answer) {
        origin = "ours";
        const stored = google.parse<FileResource>(answer);
        if (stored.sha256Checksum ?? stored.md5Checksum) return { stored, origin };
      }
      const stored = origin && (await lookUp(google, ref));
      if (origin && stored) return { stored, origin };
    }
    throw unavailable("The upload to Google Drive kept breaking off. Try again later.");
  } catch (error) {
    throw origin ? inDoubt((error as Error).message) : error;
  }
}

export async function uploadFile(google: WebService, ref: string, file: GivenFile, firstRetryMs: number) {
  // Without an id, Drive would choose another at each try.
  if (!isId(ref)) throw refused("An upload to Google Drive needs a reserved id.");
  const { stored, origin } = await deliver(google, ref, file, firstRetryMs);
  const isSame = hasContent(stored, file.content);
  if (isSame) return driveFileOf(stored);
  if (isSame === undefined) throw inDoubt("Drive gave no checksum to compare it with.");
  if (origin === "earlier") throw refused("Google Drive has another file under the id of this upload.");
  const differs = inDoubt("What Drive holds differs from what was sent.");
  if (origin === "unknown") throw differs;
  await trashFile(google, ref).catch(() => Promise.reject(differs));
  throw refused("The file arrived damaged, and was moved to Drive's Trash. Upload it again.");
}
