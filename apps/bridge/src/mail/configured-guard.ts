import { createHash } from "node:crypto";
import { MailError } from "@agentmail/protocol";
import QuickLRU from "quick-lru";
import { type ClassifierSettings, loadClassifier } from "../pipeline/classifier.ts";
import { createGuard, type Guard } from "../pipeline/guard.ts";
import { bridgeCommand } from "../profile.ts";

/**
 * While its classifier does not load, every check is refused, so mail waits and is neither shown nor withheld.
 * It remembers what passed, because each page of a long text would have all of it checked again.
 */
export function configuredGuard(
  folder: string,
  classifier: ClassifierSettings | null | undefined,
  onProblem: (problem: string | null) => void,
): Guard {
  const passed = new QuickLRU<string, true>({ maxSize: 2_000 });
  let loading: Promise<Guard> | undefined;

  async function load(): Promise<Guard> {
    try {
      const guard = createGuard(classifier ? await loadClassifier(classifier) : undefined);
      onProblem(null);
      return guard;
    } catch (error) {
      loading = undefined;
      onProblem(`The guard's classifier does not load, so no mail is shown. ${(error as Error).message}`);
      throw new MailError(
        "UNAVAILABLE",
        `The guard's classifier does not load, so no mail is shown. Ask your user to run: ${bridgeCommand(folder, "status")}`,
      );
    }
  }
  // Now, so that a problem is reported before any mail comes.
  loading = load();
  loading.catch(() => {});

  return {
    async check(text) {
      const digest = createHash("sha256").update(text, "utf16le").digest("base64");
      if (passed.has(digest)) return [];
      loading ??= load();
      const reasons = await (await loading).check(text);
      if (reasons.length === 0) passed.set(digest, true);
      return reasons;
    },
  };
}
