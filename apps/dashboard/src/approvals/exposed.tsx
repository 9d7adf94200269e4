import { expose, written } from "@agentmail/approvals";
import { useMemo } from "react";
import { counted, Notice } from "../ui/index.ts";
import type { DraftPiece } from "./gaps.ts";

/** More elements would stall a phone. The notes are all still there, as text. */
const MOST_MARKED = 2_000;

export function Exposed({ text, by = expose }: { text: string; by?(text: string): DraftPiece[] }) {
  return useMemo(() => {
    const pieces = by(text);
    if (pieces.length > MOST_MARKED) return pieces.map(written).join("");
    let offset = 0;
    return pieces.map((piece) =>
      piece.kind === "plain" ? (
        piece.text
      ) : (
        <mark key={offset++} className={piece.kind === "gap" ? "gap" : undefined}>
          {written(piece)}
        </mark>
      ),
    );
  }, [text, by]);
}

export function MarkedNotice({ places }: { places: number }) {
  if (places === 0) return null;
  return (
    <Notice tone="warning">
      It has invisible or look-alike characters in {counted(places, "place")}, marked below.
    </Notice>
  );
}
