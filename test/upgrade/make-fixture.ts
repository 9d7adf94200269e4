// Has a release write the data that test/operation/released-data.test.ts opens. It needs Postgres, Dovecot and tar:
//   npx tsx test/upgrade/make-fixture.ts BUILT_CHECKOUT test/fixtures/release-NAME.tar.br
// Run it once for a release. Never make a fixture again to get a test to pass.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { startDovecot } from "../support/dovecot.ts";
import { findPostgres, startPostgres } from "../support/postgres-server.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";
import { siteOf } from "./site.ts";
import { tellStory } from "./story.ts";
import { survey } from "./survey.ts";

/** The profile and the bridge's folder record their key file's path, so it must say nothing of whoever runs this. */
const ROOT = "/tmp/agentmail-fixture";
const PACKED = ["data", "config", "key", "maildir", "mail.backup", "postgres.sql", "recorded.json"];

const [checkout, output] = process.argv.slice(2);
const command = [process.execPath, resolve(checkout, "dist/agentmail.js")];
const path = (name) => join(ROOT, name);

/** The release restores its backup into Postgres, and serves from it once. */
async function dumpFromPostgres() {
  const bin = findPostgres();
  const postgres = await startPostgres(bin, { durable: false });
  try {
    const DATABASE_URL = `${postgres.baseUrl}postgres`;
    const ENCRYPTION_KEY = JSON.parse(readFileSync(path("data/secrets.json"), "utf8")).encryption_key;
    const site = siteOf(command, ROOT, { DATABASE_URL, ENCRYPTION_KEY, DATA_DIR: path("unused") });
    await site.json(["restore", "mail.backup"]);
    await (await site.serve()).stop();
    const flags = ["--inserts", "--no-owner", "--no-privileges"];
    const dump = execFileSync(join(bin, "pg_dump"), [...flags, DATABASE_URL], { encoding: "utf8" });
    // Without psql's own commands, any client can load it.
    writeFileSync(path("postgres.sql"), dump.replace(/^\\(un)?restrict .*$/gm, ""));
  } finally {
    await postgres.stop();
  }
}

/** On a copy, because reading marks mail as read. */
async function recordAnswers(story, port) {
  for (const name of ["data", "config", "key"]) cpSync(path(name), path(`copy/${name}`), { recursive: true });
  const site = siteOf(command, path("copy"));
  const relay = await site.serve(port);
  try {
    const calls = await survey(relay.url, story);
    const commands = [];
    for (const args of [
      ["keys", "show"],
      ["inbox", "--all"],
      ["bridge", "log"],
    ])
      commands.push([args, await site.json(args)]);
    writeFileSync(path("recorded.json"), JSON.stringify({ ...story, calls, commands }, null, 1));
  } finally {
    await relay.stop();
  }
}

mkdirSync(ROOT);
const [dovecot, smtp] = [await startDovecot(), await startSmtpSink()];
const site = siteOf(command, ROOT);
const relay = await site.serve();
try {
  const user = dovecot.addUser();
  const story = await tellStory(site, relay, { dovecot, smtp, user });
  for (const name of ["cur", "new", "dovecot-uidlist"])
    cpSync(join(dovecot.maildir(user), name), path(`maildir/${name}`), { recursive: true });
  await site.json(["backup", "mail.backup"]);
  await dumpFromPostgres();
  await recordAnswers(story, new URL(relay.url).port);
  const flags = ["--create", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--directory", ROOT];
  const archive = execFileSync("tar", [...flags, ...PACKED], { maxBuffer: 2 ** 28 });
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 10 };
  writeFileSync(output, brotliCompressSync(archive, { params }));
} finally {
  await Promise.all([relay.stop(), dovecot.remove(), smtp.stop()]);
  rmSync(ROOT, { recursive: true });
}
