import { and, type Column, gt, lte } from "drizzle-orm";

/** A stretch of time. It has an end, so that what a clock stamped while it was ahead does not count. */
export interface Span {
  after: number;
  upTo: number;
}

export const within = (column: Column, { after, upTo }: Span) => and(gt(column, after), lte(column, upTo));
