import { expose, type Piece, splitAtGaps } from "@agentmail/approvals";

export type DraftPiece = Piece | { kind: "gap"; text: string };

/** Gaps are looked for last, so that none can hide what `expose` points out. */
export function exposeDraft(text: string): DraftPiece[] {
  return expose(text).flatMap((piece): DraftPiece[] =>
    piece.kind === "plain"
      ? splitAtGaps(piece.text).map((part, at) => ({ kind: at % 2 ? "gap" : "plain", text: part }))
      : [piece],
  );
}
