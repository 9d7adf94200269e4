/** Postgres's code for an error, from beneath Drizzle's wrapping. */
export function sqlState(error: unknown): string {
  if (!(error instanceof Error)) return "";
  return "code" in error ? String(error.code) : sqlState(error.cause);
}
