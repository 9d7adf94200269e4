import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import { relayEnvironment, startRelay } from "../support/built-relay.ts";
import { describeNeeding, quickestDriver, scratchFolder } from "../support/databases.ts";
import { httpClient } from "../support/http-client.ts";
import { findWranglerNode, INSTALL_NODE_24, startWorker } from "../support/workerd.ts";
import { ADMIN_TOKEN } from "./machine.ts";

const PROGRAM = `
import { Account } from ${JSON.stringify(resolve("dist/client/index.js"))};
import { LocalAgentMail } from ${JSON.stringify(resolve("dist/client/local.js"))};
export default {
  async fetch(request, { URL: url, TOKEN: token }) {
    const { code } = await new Account({ url, token }).createPairing({ handle: "in-a-worker" });
    const mail = await LocalAgentMail.pair({ url, code, save() {} });
    return Response.json(await mail.ask({ to: "echo", subject: "Hi", body: "From a Worker" }));
  },
};`;

describeNeeding(
  { found: Boolean(findWranglerNode()), install: INSTALL_NODE_24 },
  "the built library on workerd",
  () => {
    it("pairs a local agent and gets an answer, with nothing of Node's", async ({ onTestFinished }) => {
      const relay = await startRelay({ ...(await relayEnvironment(quickestDriver())), ADMIN_TOKEN });
      onTestFinished(() => relay.stop());
      const { token } = await (await httpClient([relay.url], ADMIN_TOKEN).person("app")).ok(
        "POST",
        "/tokens",
        { name: "app" },
      );
      const folder = scratchFolder();
      writeFileSync(join(folder, "main.js"), PROGRAM);
      writeFileSync(
        join(folder, "wrangler.json"),
        JSON.stringify({ name: "app", main: "main.js", compatibility_date: "2025-01-01" }),
      );
      const settings = { URL: relay.url.replace("localhost", "127.0.0.1"), TOKEN: token };
      const worker = await startWorker(
        "postgres://unused@localhost/none",
        settings,
        join(folder, "wrangler.json"),
      );
      onTestFinished(worker.stop);
      expect(await (await fetch(worker.url)).json()).toMatchObject({
        body: "From a Worker",
        signature_valid: true,
      });
    });
  },
);
