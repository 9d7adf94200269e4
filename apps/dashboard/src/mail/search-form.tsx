import type { MailSearch } from "@agentmail/protocol";
import { Search as SearchIcon } from "lucide-react";
import { type ComponentProps, useEffect, useState } from "react";
import { useDebounced } from "../ui/index.ts";
import { changeSearch, usePlace } from "./place.ts";

function SearchText({ name, ...rest }: { name: "query" | "party" } & ComponentProps<"input">) {
  const kept = usePlace().search?.[name] ?? "";
  // Only until typing pauses. The history entry has it from then on, so that Back changes the field too.
  const [typed, setTyped] = useState<{ text: string }>();
  const settled = useDebounced(typed);
  useEffect(() => {
    if (!settled) return;
    changeSearch({ [name]: settled.text });
    setTyped((latest) => (latest === settled ? undefined : latest));
  }, [name, settled]);
  return (
    <input
      type="search"
      // A browser would remember the words, or send them away to check their spelling.
      autoComplete="off"
      spellCheck={false}
      autoCapitalize="none"
      value={typed?.text ?? kept}
      onChange={(event) => setTyped({ text: event.target.value })}
      {...rest}
    />
  );
}

function SearchFlag({ name, label }: { name: "unread" | "has_files"; label: string }) {
  const checked = usePlace().search?.[name] ?? false;
  return (
    <label className="check">
      <input type="checkbox" checked={checked} onChange={() => changeSearch({ [name]: !checked })} />
      {label}
    </label>
  );
}

export function SearchForm({ folder }: Pick<MailSearch, "folder">) {
  const isInbox = folder === "inbox";
  const label = isInbox ? "Search the inbox" : "Search sent mail";
  return (
    <search className="mail-search" aria-label={label}>
      <div className="control">
        <SearchIcon />
        <SearchText name="query" aria-label="Words to find" placeholder={label} maxLength={500} />
      </div>
      <div className="control">
        <SearchText
          name="party"
          aria-label={isInbox ? "Sender" : "Recipient"}
          placeholder={isInbox ? "Sender" : "Recipient"}
          maxLength={320}
        />
      </div>
      <SearchFlag name="unread" label="Unread" />
      <SearchFlag name="has_files" label="Has files" />
    </search>
  );
}
