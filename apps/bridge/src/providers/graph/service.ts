// Microsoft Graph, for one mailbox. Mail and calendar share it, because they share its limits.
import { unavailable } from "../mail-provider.ts";
import type { Answer } from "../web/exchange.ts";
import { type ServiceRequest, type ServiceSettings, type WebService, webService } from "../web/service.ts";

export const GRAPH_URL = "https://graph.microsoft.com/v1.0";

export interface GraphPage<Item> {
  value: Item[];
  "@odata.count"?: number;
  "@odata.nextLink"?: string;
  "@odata.deltaLink"?: string;
}

/** Taken for the loss of an item, it would have new mail passed over. */
const isAway = ({ status, bytes }: Answer) =>
  status === 404 &&
  /"code":\s*"(MailboxNot\w+|ResourceNotFound|ErrorNonExistentMailbox)"/.test(bytes.toString());

export const graphService = (settings: Pick<ServiceSettings, "base" | "credential" | "timing">): WebService =>
  // Without it, an id changes when its item is moved.
  webService({ name: "Microsoft", headers: { prefer: 'IdType="ImmutableId"' }, isAway, ...settings });

/** Undefined if there is no such thing. */
export async function getIfThere<Shape>(graph: WebService, target: string, query: ServiceRequest["query"]) {
  const answer = await graph.call(target, { query, accepts: [404] });
  return answer.status === 404 ? undefined : graph.parse<Shape>(answer);
}

/** To the list's end, however short its pages are. A link already holds the query. */
export async function* graphPages<Item>(graph: WebService, target: string, request: ServiceRequest = {}) {
  const followed = new Set<string>();
  let page = await graph.json<GraphPage<Item>>(target, request);
  yield page;
  for (let link = page["@odata.nextLink"]; link; link = page["@odata.nextLink"]) {
    if (followed.has(link)) throw unavailable("Microsoft gave a list without an end. Try again later.");
    followed.add(link);
    page = await graph.json<GraphPage<Item>>(link, { headers: request.headers });
    yield page;
  }
}
