import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { button, describeInChromium, field, link, shown, useDashboard } from "../support/browser.ts";

describeInChromium("the example of a team's day", () => {
  const world = useDashboard();

  it("runs on default settings, with the question answered on a phone", { timeout: 300_000 }, async () => {
    const folder = mkdtempSync(join(tmpdir(), "team-keys-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const handle of ["planner", "worker-1", "worker-2", "worker-3", "reviewer"])
      writeFileSync(join(folder, `${handle}.json`), JSON.stringify(await world.admin("agents", { handle })));
    const day = spawn(process.execPath, ["examples/team/day.mjs", folder], {
      env: { AGENTMAIL_URL: world.url },
    });
    onTestFinished(() => void day.kill());
    let output = "";
    const ended = once(day, "close");
    const asked = new Promise((resolve) => {
      for (const stream of [day.stdout, day.stderr]) {
        stream.on("data", (text) => {
          output += text;
          if (output.includes("asks you a question")) resolve(null);
        });
      }
    });
    await Promise.race([asked, ended]);
    expect(day.exitCode, output).toBeNull();

    const page = await world.signedIn(undefined, { viewport: { width: 375, height: 720 } });
    await page.goto("/inbox");
    await page.getByRole("link", { name: "Ship the payment module today?" }).click();
    await field(page, "Your reply").fill("Yes, ship it.");
    await button(page, "Send reply").click();
    expect(await ended, output).toEqual([0, null]);

    const winners = [...output.matchAll(/(\S+) +claims "Port/g)].map(([, name]) => name);
    expect(winners).toHaveLength(1);
    expect(output.match(/too late for "Port.*TASK_TAKEN/g)).toHaveLength(2);
    expect(output.match(/reads: Yes, ship it\./g)).toHaveLength(4);
    for (const line of [
      `still claimed by ${winners[0]}@agentmail`,
      `${winners[0]}  starts again, and list_tasks says that it holds "Port the payment module"`,
      "has had 32 status reports, and now: Ported, in 32 diffs.",
      "has read 32 diffs, 6.",
      "gets: FAILED refund: charge() was not awaited",
      "downloads all 3050040 bytes by link",
      "image block (image/png)",
      "gets a forward with screenshot.png",
      "(signature_valid: true)",
      "(trust: owner)",
      "has 0 tasks and questions left",
    ])
      expect(output).toContain(line);

    await link(page, "Team").click();
    await shown(page, "Nothing is stuck.");
    await page.getByRole("radio", { name: "Lately finished" }).check();
    await shown(page, "Find why the nightly build fails");
  });
});
