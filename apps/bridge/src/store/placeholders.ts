import type { Placeholders } from "@agentmail/reader/masker";
import type { Sqlite } from "./sqlite.ts";

/** Each mail account has its own, so that a grant for one restores nothing of another. So has each address of an agent's own. */
export function storedPlaceholders(db: Sqlite, account: number, own?: string): Placeholders {
  const scoped = (kind: string) => (own ? `${kind} ${own}` : kind);
  const find = (kind: string, key: string) =>
    db.first<{ number: number }>(
      "select number from placeholders where account = ? and kind = ? and key = ?",
      ...[account, scoped(kind), key],
    )?.number;
  return {
    numberOf(kind, key, value) {
      const known = find(kind, key);
      if (known !== undefined) return known;
      db.run(
        `insert or ignore into placeholders (account, kind, key, value, number)
          select ?1, ?2, ?3, ?4, coalesce(max(number), 0) + 1 from placeholders where account = ?1 and kind = ?2`,
        ...[account, scoped(kind), key, value],
      );
      return find(kind, key) ?? 0;
    },
    valueOf: (kind, number) =>
      db.first<{ value: string }>(
        "select value from placeholders where account = ? and kind = ? and number = ?",
        ...[account, scoped(kind), number],
      )?.value,
    restored: {
      add: (kind, number) =>
        db.run(
          "update placeholders set is_restored = 1 where account = ? and kind = ? and number = ?",
          ...[account, scoped(kind), number],
        ),
      list: (kind) =>
        db.all(
          "select number, value from placeholders where account = ? and kind = ? and is_restored",
          ...[account, scoped(kind)],
        ),
    },
  };
}
