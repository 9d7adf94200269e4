// The page's way to the relay. The keys' worker has no page, and takes request.ts alone.
export * from "./proofs.ts";
export * from "./queries.ts";
export * from "./request.ts";
export * from "./session.ts";
export * from "./store.ts";
export * from "./transfer.ts";
export * from "./trusted-script.ts";
