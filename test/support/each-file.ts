// Runs before each test file. A hook in a module that files import would reach only the first of them.
import { afterEach } from "vitest";
import { storeChecks } from "./store-checks.ts";

afterEach(() => Promise.all([...storeChecks].map((check) => check())));
