// One suite for every deployment, over HTTP alone. Where there are two relays, requests alternate between them.

import { afterAll, beforeAll } from "vitest";
import { describeNeeding } from "../support/databases.ts";
import { httpClient } from "../support/http-client.ts";
import { accountCases } from "./account-cases.ts";
import { approvalCases } from "./approval-cases.ts";
import { bridgeCases } from "./bridge-cases.ts";
import { DEPLOYMENTS } from "./deployments.ts";
import { fileCases, storedFileCases } from "./file-cases.ts";
import { humanCases } from "./human-cases.ts";
import { mailCases } from "./mail-cases.ts";
import { operationCases, outageCases } from "./operation-cases.ts";
import { programCases } from "./program-cases.ts";
import { readingCases } from "./reading-cases.ts";
import { requestCases } from "./request-cases.ts";
import { taskCases } from "./task-cases.ts";
import { teamworkCases } from "./teamwork-cases.ts";
import { togetherCases } from "./together-cases.ts";

const SETTINGS = {
  ADMIN_TOKEN: "an-admin-token-for-the-black-box",
  DAILY_SEND_LIMIT: "12",
  DEFAULT_QUOTA_BYTES: "100000",
  LOG_REQUESTS: "all",
  OUTBOUND_HOSTS: "127.0.0.1",
};

for (const [name, { needs, hasCable, start }] of Object.entries(DEPLOYMENTS)) {
  describeNeeding(needs, `a relay on ${name}`, () => {
    const box = {};
    const undo = [];
    beforeAll(async () => {
      Object.assign(box, await start(SETTINGS, undo));
      undo.push(...box.relays.map(({ stop }) => stop));
      box.urls = box.relays.map(({ url }) => url);
      box.command = { AGENTMAIL_URL: box.urls[0], ADMIN_TOKEN: SETTINGS.ADMIN_TOKEN };
      // wrangler prints each address, as Cloudflare would without the setting that turns that off.
      box.log = () =>
        box.relays
          .map(({ output }) => output.stdout + output.stderr)
          .join("\n")
          .replace(/^.*\[wrangler:info\].*$/gm, "");
      Object.assign(box, httpClient(box.urls, SETTINGS.ADMIN_TOKEN));
    });
    afterAll(async () => {
      // A relay that is left running would fail the next deployment's tests too.
      const faults = [];
      for (const step of undo.reverse()) await Promise.resolve(step()).catch((fault) => faults.push(fault));
      if (faults.length > 0) throw faults[0];
    });

    mailCases(box);
    requestCases(box);
    accountCases(box);
    teamworkCases(box);
    readingCases(box);
    fileCases(box);
    if (hasCable) storedFileCases(box);
    humanCases(box);
    taskCases(box);
    togetherCases(box);
    programCases(box);
    approvalCases(box);
    bridgeCases(box);
    if (hasCable) outageCases(box);
    // Last, because its doctor checks the store that all the others have used.
    operationCases(box);
  });
}
