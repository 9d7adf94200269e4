// Catches the browser when the vendor sends it back to this machine (RFC 8252, section 7.3).
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { MINUTE } from "@agentmail/protocol";
import { Denied } from "./identity-service.ts";
import type { Guide } from "./vendor.ts";

const TIMEOUT_MS = 15 * MINUTE;
const HEADERS = { "content-type": "text/plain", "cache-control": "no-store", connection: "close" };

/** `host` is how the vendor wants 127.0.0.1 spelled. Gives the address that the browser came back to, with its code. */
export async function awaitRedirect(
  host: "127.0.0.1" | "localhost",
  guide: Guide,
  pageFor: (redirectUri: string, state: string) => Promise<string>,
) {
  const state = randomBytes(32).toString("base64url");
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const redirectUri = `http://${host}:${(server.address() as AddressInfo).port}/`;
  let timer: NodeJS.Timeout | undefined;
  try {
    const page = await pageFor(redirectUri, state);
    const url = await new Promise<URL>((resolve, reject) => {
      timer = setTimeout(
        () => reject(new Denied("timeout", "nobody signed in within 15 minutes")),
        TIMEOUT_MS,
      );
      server.on("request", (request, response) => {
        const url = URL.parse(redirectUri + request.url?.slice(1));
        // Any page can make the browser come here, and must not be able to end the wait.
        if (url?.pathname !== "/" || url.searchParams.get("state") !== state)
          return void response
            .writeHead(400, HEADERS)
            .end("This is not the sign-in that agentmail waits for.");
        response.on("close", () => resolve(url));
        response.writeHead(200, HEADERS).end("You can close this page. The terminal says how it went.");
      });
      guide.visit(page, redirectUri);
    });
    const [code, error, description] = ["code", "error", "error_description"].map((name) =>
      url.searchParams.get(name),
    );
    if (error || !code) throw new Denied(error ?? "invalid_request", description);
    return { url, code, state };
  } finally {
    clearTimeout(timer);
    server.close().closeAllConnections();
  }
}
