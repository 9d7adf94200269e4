import { Check, Copy } from "lucide-react";
import { createContext, use, useEffect, useState } from "react";
import { Button } from "./button.tsx";

/** The clipboard's own API is missing on plain http, as on a home network. */
function copyBySelecting(text: string, button: HTMLElement): boolean {
  const holder = document.createElement("textarea");
  holder.className = "unseen";
  holder.value = text;
  button.after(holder);
  holder.select();
  const copied = document.execCommand("copy");
  holder.remove();
  button.focus();
  return copied;
}

/** Hears of each text that a button below it has copied. */
export const CopiedContext = createContext<((text: string) => void) | null>(null);

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [outcome, setOutcome] = useState<"Copied" | "Not copied" | null>(null);
  const onCopied = use(CopiedContext);
  useEffect(() => {
    const timer = outcome && setTimeout(() => setOutcome(null), 2_000);
    return () => clearTimeout(timer ?? undefined);
  }, [outcome]);

  async function copy(button: HTMLElement): Promise<void> {
    let copied = true;
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      copied = copyBySelecting(text, button);
    }
    setOutcome(copied ? "Copied" : "Not copied");
    if (copied) onCopied?.(text);
  }
  return (
    <span className="copy">
      <Button
        tone="quiet"
        icon={outcome === "Copied" ? Check : Copy}
        aria-label={`Copy ${what}`}
        title={`Copy ${what}`}
        onClick={(event) => copy(event.currentTarget)}
      />
      <span role="status" className={outcome === "Not copied" ? "hint" : "unseen"}>
        {outcome}
      </span>
    </span>
  );
}

export function CodeBlock({ text, what }: { text: string; what: string }) {
  return (
    <figure className="code-block" aria-label={what}>
      <pre>{text}</pre>
      <CopyButton text={text} what={what} />
    </figure>
  );
}
