import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest starts the largest files first. These are small and slow, and would end the run with one core idle. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) =>
      Number(!/test\/(black-box|chaos|dashboard|operation|bridge\/(command|crash|hostile))/.test(moduleId));
    return (await super.sort(files)).sort((one, other) => rank(one) - rank(other));
  }
}

export default defineConfig({
  test: {
    include: [
      "{packages,apps}/*/src/**/*.test.ts",
      "test/*.test.ts",
      "test/{black-box,bridge,chaos,clients,dashboard,fuzz,operation}/*.test.ts",
    ],
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/each-file.ts",
    sequence: { sequencer: SlowFirst },
    // Generous, because nothing here measures time: these only end a hang.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
    // Each worker may hold an embedded database of 400 MB.
    maxWorkers: 3,
    // Files share a process, because loading and warming up the code would take longer than most of them run.
    isolate: false,
  },
});
