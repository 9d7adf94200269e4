// The built relay on a small disk, which another program fills to the last byte.
import { randomBytes } from "node:crypto";
import { statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { agentmail, post, startRelay } from "../support/built-relay.ts";
import { copyEmbeddedDatabase } from "../support/databases.ts";
import { canMount, mountSmallDisk } from "../support/small-disk.ts";

const SETTINGS = { DEFAULT_QUOTA_BYTES: "1000000000", CALLS_PER_MINUTE: "0", LOOP_LIMIT: "0", PORT: "0" };

function smallDisk(megabytes) {
  const disk = mountSmallDisk(megabytes);
  onTestFinished(disk.remove);
  return {
    disk,
    env: { ...SETTINGS, DATA_DIR: disk.path, ENCRYPTION_KEY: randomBytes(32).toString("base64") },
  };
}

async function start(env) {
  const relay = await startRelay(env);
  onTestFinished(() => relay.stop("SIGKILL"));
  return relay;
}

describe.runIf(canMount())("the embedded relay on a full disk (needs root on Linux)", () => {
  it("names the disk, keeps mail readable across a crash, and takes mail again once there is room", async () => {
    const { disk, env } = smallDisk(200);
    const reserve = join(copyEmbeddedDatabase(join(disk.path, "database")), "reserve");
    let relay = await start(env);
    const { firstKey } = relay;
    const fullReserve = statSync(reserve).size;
    const call = (tool, args) => post(relay.url, firstKey, tool, args);
    const send = () =>
      call("send_message", {
        ...{ to: "my-agent", subject: "Large", body: "Kept" },
        attachments: [{ name: "noise", base64: randomBytes(900_000).toString("base64") }],
      });
    const { id } = (await send()).result;
    const read = async () => (await call("read_message", { id })).result?.body;

    disk.fill();
    expect((await send()).error).toMatchObject({
      code: "UNAVAILABLE",
      message: expect.stringMatching(/disk/),
    });
    expect(await read()).toBe("Kept");

    await relay.stop("SIGKILL");
    // A start spends little of the reserve, and may win that back from the files that it removes.
    truncateSync(reserve, fullReserve / 2);
    disk.fill();
    relay = await start(env);
    expect(statSync(reserve).size).toBeLessThan(fullReserve);
    expect(await read()).toBe("Kept");

    disk.free();
    expect((await send()).result.status).toBe("stored");
    await expect.poll(() => statSync(reserve).size).toBe(fullReserve);
  });

  it("makes no half of a database", async () => {
    const { env } = smallDisk(10);
    expect(await agentmail(["serve"], env)).toMatchObject({
      status: 1,
      stderr: `agentmail: The disk that holds ${env.DATA_DIR} is full, so free some space on it and try again.\n`,
    });
  });
});
