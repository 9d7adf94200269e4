import { LIMITS, type WebhookDeliveryPage, type WebhookDeliverySummary } from "@agentmail/protocol";
import { useInfiniteQuery } from "@tanstack/react-query";
import { Send, Webhook } from "lucide-react";
import { account, LIVE_MS, refresh, withQuery } from "../api/index.ts";
import { ActionButton, Badge, Card, counted, Empty, Row, Rows, Time } from "../ui/index.ts";

const FAILURES: Record<string, string> = {
  not_allowed: "Its name leads to a private address",
  unknown_host: "Its host is unknown",
  timed_out: "No answer in 10 seconds",
  bad_certificate: "Its certificate is not trusted",
  no_connection: "No connection",
  turned_off: "The webhook was off",
};

const describeOutcome = (outcome: string) =>
  FAILURES[outcome] ?? `HTTP ${outcome}${outcome.startsWith("3") ? ", and redirects are not followed" : ""}`;

function State({ state, outcome }: WebhookDeliverySummary) {
  if (state === "delivered") return <Badge tone="good">Delivered</Badge>;
  if (state === "failed") return <Badge tone="bad">Failed</Badge>;
  return outcome ? <Badge tone="warning">Retrying</Badge> : <Badge>Sending</Badge>;
}

function DeliveryRow({ delivery, retry }: { delivery: WebhookDeliverySummary; retry?(): Promise<unknown> }) {
  const { from, task_change, request_state, failure, state, outcome, attempts, next_attempt_at } = delivery;
  const ofMail = task_change
    ? `Task from ${from}: ${task_change}`
    : failure
      ? `Mail to ${from} failed`
      : `Mail from ${from}`;
  const news = request_state ? `Approval request: ${request_state}` : ofMail;
  return (
    <Row
      title={
        <>
          <span>{from ? news : "Test"}</span>
          <State {...delivery} />
        </>
      }
      detail={
        <span className="dotted">
          {delivery.agent && <span>For {delivery.agent}</span>}
          <Time value={delivery.created_at} />
          {outcome && <span>{describeOutcome(outcome)}</span>}
          {attempts > 1 && <span>{counted(attempts, "attempt")}</span>}
          {outcome && next_attempt_at && (
            <span>
              Next at <Time value={next_attempt_at} exact />
            </span>
          )}
        </span>
      }
    >
      {retry && state !== "delivered" && (outcome || state === "failed") && (
        <ActionButton action={retry}>Retry now</ActionButton>
      )}
    </Row>
  );
}

export function DeliveriesCard({ path, enabled }: { path: string; enabled: boolean }) {
  const log = useInfiniteQuery({
    queryKey: [path, "deliveries"],
    queryFn: ({ pageParam }) =>
      account<WebhookDeliveryPage>("GET", withQuery(`${path}/deliveries`, { before: pageParam })),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next_before,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: LIVE_MS,
  });
  const post = (route: string) => () => account("POST", `${path}/${route}`).then(refresh);
  const retryOf = (id: string) => (enabled ? post(`deliveries/${id}/retry`) : undefined);
  return (
    <Card
      title="Deliveries"
      description={`A call that fails is tried again for two days. This log goes back ${LIMITS.webhookLogDays} days.`}
      action={
        enabled && (
          <ActionButton icon={Send} action={post("test")}>
            Send a test
          </ActionButton>
        )
      }
    >
      <Rows query={log} empty={<Empty icon={Webhook} title="No deliveries yet" />}>
        {(delivery) => <DeliveryRow key={delivery.id} delivery={delivery} retry={retryOf(delivery.id)} />}
      </Rows>
    </Card>
  );
}
