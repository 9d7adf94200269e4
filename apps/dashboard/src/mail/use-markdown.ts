import { type ComponentType, useEffect, useState } from "react";
import { PlainText } from "./plain-text.tsx";

export type TextView = ComponentType<{ text: string }>;

let best: TextView = PlainText;

/** Plain text until the parser is here: the text is still worth showing if it cannot be fetched. */
export function useMarkdown(): TextView {
  const [view, setView] = useState(() => best);
  useEffect(() => {
    import("./markdown.tsx").then(
      ({ Markdown }) => {
        best = Markdown;
        setView(() => Markdown);
      },
      () => {},
    );
  }, []);
  return view;
}
