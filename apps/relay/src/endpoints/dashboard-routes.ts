import { DASHBOARD_PAGES } from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { DashboardFiles } from "../platform/dashboard-files.ts";

const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "worker-src 'self'",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types keys-worker service-worker",
].join("; ");

/** A worker runs under the policy of its own file. Only there, for Argon2id, may WebAssembly be compiled. */
const ASSET_POLICY =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'; img-src 'self'";

/** What makes the dashboard installable, under names that must not change. */
const APP_FILES = ["manifest.webmanifest", "service-worker.js", "icon-192.png", "icon-512.png"];

/** An unknown path under these gets the JSON error, whoever asks. */
const FOR_PROGRAMS = /^\/(v1|mcp|\.well-known|assets)(\/|$)/;

const HEADERS = {
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  vary: "accept-encoding",
};

export function dashboardRoutes(files: DashboardFiles): Hono {
  async function send(
    context: Context,
    path: string,
    policy: string,
    caching: string,
    status: 200 | 404 = 200,
  ) {
    const file = await files(path);
    if (!file) return context.notFound();
    const gzipped =
      /\bgzip\b(?!;q=0(?!\.0*[1-9]))/.test(context.req.header("accept-encoding") ?? "") && file.gzipped;
    return context.body(gzipped || file.body, status, {
      ...HEADERS,
      ...(gzipped && { "content-encoding": "gzip" }),
      "content-type": file.type,
      "content-security-policy": policy,
      "cache-control": caching,
    });
  }

  const routes = new Hono()
    // Their names hold a hash of their content.
    .get("/assets/:name", (context) =>
      send(
        context,
        `assets/${context.req.param("name")}`,
        ASSET_POLICY,
        "public, max-age=31536000, immutable",
      ),
    );
  for (const name of APP_FILES)
    routes.get(`/${name}`, (context) => send(context, name, ASSET_POLICY, "no-cache"));
  // Only these, because MCP clients probe other paths, and must get a 404 there.
  for (const page of DASHBOARD_PAGES) {
    routes.get(page ? `/${page}/*` : "/", (context) => send(context, "index.html", PAGE_POLICY, "no-cache"));
  }
  routes.get("/account", (context) => context.redirect("/settings"));
  routes.get("/oauth/authorize", async (context) => {
    const page = await send(context, "index.html", PAGE_POLICY, "no-cache");
    // A web client opens this in a pop-up, and must not lose hold of it before the answer comes back.
    page.headers.delete("cross-origin-opener-policy");
    return page;
  });
  return routes.get("*", async (context, next) => {
    const isNavigation = context.req.header("accept")?.includes("text/html");
    // An entry may have mounted routes of its own behind these.
    if (!isNavigation || FOR_PROGRAMS.test(context.req.path)) return next();
    return send(context, "index.html", PAGE_POLICY, "no-store", 404);
  });
}
