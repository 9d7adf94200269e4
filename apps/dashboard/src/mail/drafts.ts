// What is unsent is kept in memory only, so that it survives a closed dialog or a look at another tab.

const stores: Map<string, unknown>[] = [];

/** Drafts of one kind, by name. */
export function draftStore<Draft>(): Map<string, Draft> {
  const store = new Map<string, Draft>();
  stores.push(store);
  return store;
}

let author: string | null = null;

/** Drafts outlast a session that ends by itself, but nobody else who signs in finds them. */
export function handDraftsTo(accountId: string | null): void {
  if (accountId !== author) for (const store of stores) store.clear();
  author = accountId;
}

/** Whether someone was signed in here, and did not sign out. */
export const sessionHasLapsed = () => author !== null;
