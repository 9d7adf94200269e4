// The built relay and a real Chromium. Every page is held to the dashboard's guards as it is used.
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { relayEnvironment, startRelay } from "./built-relay.ts";
import { describeNeeding, quickestDriver } from "./databases.ts";
import { findChromium, findHeadlessShell, INSTALL_CHROMIUM } from "./find-chromium.ts";

export const ADMIN_TOKEN = "an admin token for the browser tests";
/** The browser finds it on loopback, and takes its self-signed certificate. */
export const TEST_DOMAIN = "mail.example.test";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--disable-background-networking",
  "--disable-component-update",
  `--host-resolver-rules=MAP ${TEST_DOMAIN} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1`,
  "--ignore-certificate-errors",
];

export function describeInChromium(name, suite) {
  describeNeeding({ found: findChromium(), install: INSTALL_CHROMIUM }, `${name} in Chromium`, suite);
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const field = (scope, label) =>
  scope.getByLabel(label, { exact: true }).and(scope.locator("input, textarea, select"));
export const dialog = (page) => page.getByRole("dialog").last();
export const shown = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
export const codeIn = (scope, what) =>
  scope.getByRole("figure", { name: what, exact: true }).locator("pre").innerText();

/** Opens a dialog by its button, fills it in and submits it. */
export async function submitDialog(page, opener, values, submit) {
  await button(page, opener).first().click();
  for (const [label, text] of Object.entries(values)) await field(page, label).last().fill(text);
  await button(dialog(page), submit).click();
}

export const dialogClosed = (page) => page.getByRole("dialog").waitFor({ state: "detached" });

/** An account's first. Returns its recovery codes. */
export async function addPasskey(page) {
  await submitDialog(page, "Add a passkey", {}, "Create passkey");
  await shown(page, "Your recovery codes");
  const codes = await codeIn(page, "recovery codes");
  await dialog(page).getByRole("button", { name: "I have" }).click();
  await dialogClosed(page);
  return codes.split(/\s+/);
}

/**
 * To the page's service worker, through DevTools: no push service can run here. Returns the text and data of the
 * notification that it shows. Chromium's getNotifications() cannot tell: it deletes one that is not yet on screen.
 */
export async function deliverPush(page) {
  await expect.poll(() => page.context().serviceWorkers()).toHaveLength(1);
  const [worker] = page.context().serviceWorkers();
  await worker.evaluate(() => {
    self.shown = new Promise((resolve) => {
      registration.showNotification = (title, options) => {
        const showing = ServiceWorkerRegistration.prototype.showNotification.call(
          registration,
          title,
          options,
        );
        resolve(showing.then(() => ({ body: options.body, data: options.data })));
        return showing;
      };
    });
  });
  const registrationId = await new Promise((resolve, reject) => {
    page.devtools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [first] }) => first && resolve(first.registrationId),
    );
    page.devtools.send("ServiceWorker.enable").catch(reject);
  });
  const { origin } = new URL(page.url());
  await page.devtools.send("ServiceWorker.deliverPushMessage", { origin, registrationId, data: "" });
  // Enabling it again lists the registrations again.
  await page.devtools.send("ServiceWorker.disable");
  return worker.evaluate(() => self.shown);
}

/** The error that a screen reader reads with the field. */
export async function errorBeside(control) {
  await control.and(control.page().locator("[aria-invalid]")).waitFor();
  return control.evaluate(
    (input) => document.getElementById(input.getAttribute("aria-describedby")).textContent,
  );
}

/** Call it inside a suite. `env` may be a function, for settings that are known only once it runs. */
export function useDashboard({ driver = quickestDriver(), env = {} } = {}) {
  const contexts = [];
  const problems = [];
  const browsers = new Map();

  function browserFor({ permissions = [] } = {}) {
    const executablePath = (!permissions.includes("notifications") && findHeadlessShell()) || findChromium();
    if (!browsers.has(executablePath))
      browsers.set(executablePath, chromium.launch({ executablePath, args: FLAGS }));
    return browsers.get(executablePath);
  }

  const world = {
    /** Origins besides the relay's that a page may go to. */
    allowedOrigins: [],

    /** The events of the errors that the relay has logged since this was last called. */
    takeFaults() {
      const lines = world.relay.output.stderr.split("\n").filter((line) => line.includes('"level":"error"'));
      world.relay.output.stderr = "";
      return lines.map((line) => JSON.parse(line).event);
    },

    async admin(path, body = {}) {
      const init = {
        method: "POST",
        headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
        body: JSON.stringify(body),
      };
      return (await fetch(`${world.url}/v1/admin/${path}`, init)).json();
    },

    async agent(handle, account, profile) {
      const { api_key } = await world.admin("agents", { handle, account, ...profile });
      return world.withKey(api_key);
    },

    withKey:
      (apiKey) =>
      async (tool, args = {}) => {
        const init = { method: "POST", headers: { "x-api-key": apiKey }, body: JSON.stringify(args) };
        const { result, error } = await (await fetch(`${world.url}/v1/tools/${tool}`, init)).json();
        return result ?? { error };
      },

    /** A browser of its own, with an authenticator of its own. Its `requests` include those of its workers. */
    async visitor(options) {
      const browser = await browserFor(options);
      const context = await browser.newContext({ baseURL: world.url, locale: "en-GB", ...options });
      contexts.push(context);
      context.setDefaultTimeout(30_000);
      const page = await context.newPage();
      page.requests = [];
      context.on("request", (request) => {
        page.requests.push(request);
        const { origin } = new URL(request.url());
        if (![world.url, ...world.allowedOrigins].includes(origin)) problems.push(`a request to ${origin}`);
      });
      context.on("weberror", (fault) => problems.push(fault.error().stack));
      context.on("console", (line) => {
        if (line.type() === "error" && !line.text().startsWith("Failed to load resource"))
          problems.push(line.text());
      });
      page.devtools = await context.newCDPSession(page);
      await page.devtools.send("WebAuthn.enable");
      page.authenticator = await page.devtools.send("WebAuthn.addVirtualAuthenticator", {
        options: {
          protocol: "ctap2",
          transport: "internal",
          hasResidentKey: true,
          hasUserVerification: true,
          isUserVerified: true,
        },
      });
      return page;
    },

    async signedIn(account, options) {
      const page = await world.visitor(options);
      await page.goto((await world.admin("login-links", { account, create: true })).url);
      await page.getByRole("button", { name: "Sign in as" }).click();
      await page.getByRole("heading", { name: "Agents", exact: true }).waitFor();
      return page;
    },
  };

  beforeAll(async () => {
    const storage = await relayEnvironment(driver);
    world.env = { ...storage, ADMIN_TOKEN, ...(typeof env === "function" ? await env() : env) };
    world.relay = await startRelay(world.env);
    world.url = world.relay.url;
  });
  afterEach(async () => {
    for (const context of contexts.splice(0)) await context.close();
    expect(problems.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    // One that did not launch has failed its test already, and the relay still has to stop.
    await Promise.allSettled([...browsers.values()].map(async (browser) => (await browser).close()));
    await world.relay.stop();
    expect(world.takeFaults()).toEqual([]);
  });
  return world;
}
