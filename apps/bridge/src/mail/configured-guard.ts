import { createHash } from "node:crypto";
import { MailError } from "@agentmail/protocol";
import { type ClassifierSettings, loadClassifier } from "@agentmail/reader/classifier";
import { createGuard, type Guard, type Verdict } from "@agentmail/reader/guard";
import QuickLRU from "quick-lru";
import { bridgeCommand } from "../store/profile.ts";

/**
 * While its classifier does not load, every check is refused, so mail waits and is neither shown nor withheld.
 * It remembers what passed, because each page of a long text would have all of it checked again.
 */
export function configuredGuard(
  folder: string,
  classifier: ClassifierSettings | null | undefined,
  onProblem: (problem: string | null) => void,
): Guard {
  const passed = new QuickLRU<string, Verdict>({ maxSize: 2_000 });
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
        `The guard's classifier does not load, so no mail is shown. Ask your user (write to human) to run: ${bridgeCommand(folder, "status")}`,
      );
    }
  }
  // Now, so that a problem is reported before any mail comes.
  loading = load();
  loading.catch(() => {});

  return {
    async check(text, hidden = "") {
      const digest = createHash("sha256")
        .update(`${text.length} ${text}${hidden}`, "utf16le")
        .digest("base64");
      const known = passed.get(digest);
      if (known) return known;
      loading ??= load();
      const verdict = await (await loading).check(text, hidden);
      if (!verdict.isOrder) passed.set(digest, verdict);
      return verdict;
    },
  };
}
