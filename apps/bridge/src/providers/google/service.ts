// Google's interfaces for Calendar and Drive.
import { unavailable } from "../mail-provider.ts";
import type { Answer } from "../web/exchange.ts";
import { type ServiceRequest, type ServiceSettings, type WebService, webService } from "../web/service.ts";

export const GOOGLE_URL = "https://www.googleapis.com";

/** Google throttles with a 403 too, which only its reason tells from a refusal. */
const isThrottled = ({ status, bytes }: Answer) =>
  status === 403 && /"reason":\s*"(rateLimitExceeded|userRateLimitExceeded)"/.test(bytes.toString());

export const googleService = (
  settings: Pick<ServiceSettings, "base" | "credential" | "timing">,
): WebService => webService({ name: "Google", isThrottled, ...settings });

/** To the list's end. A page may be empty and still have a next one. */
export async function* googlePages<Page extends { nextPageToken?: string }>(
  google: WebService,
  path: string,
  query: ServiceRequest["query"],
): AsyncGenerator<Page> {
  const followed = new Set<string | undefined>();
  let pageToken: string | undefined;
  do {
    if (followed.has(pageToken)) throw unavailable("Google gave a list without an end. Try again later.");
    followed.add(pageToken);
    const page: Page = await google.json<Page>(path, { query: { ...query, pageToken } });
    yield page;
    pageToken = page.nextPageToken;
  } while (pageToken);
}
