// Runs before each test file. A hook in a module that files import would reach only the first of them.
import { afterAll, afterEach } from "vitest";
import { removeDatabases } from "./databases.ts";
import { storeChecks } from "./store-checks.ts";

afterEach(() => Promise.all([...storeChecks].map((check) => check())));
afterAll(() => {
  // A relay that a failed test left running must not fail the next file too.
  storeChecks.clear();
  return removeDatabases();
});
