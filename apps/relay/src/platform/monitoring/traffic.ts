import { family, type Samples } from "./prometheus.ts";

const BUCKETS_SECONDS = [0.005, 0.025, 0.1, 0.5, 2, 10];

const increment = (counts: Map<string, number>, labels: string) =>
  counts.set(labels, (counts.get(labels) ?? 0) + 1);

/** What this process has served. */
export class Traffic {
  private readonly requests = new Map<string, number>();
  private readonly toolCalls = new Map<string, number>();
  private readonly durations = [...BUCKETS_SECONDS, Number.POSITIVE_INFINITY].map((bound) => ({
    bound,
    count: 0,
  }));
  private seconds = 0;

  countRequest(route: string, status: number, seconds: number): void {
    increment(this.requests, `{route="${route}",status="${status}"}`);
    for (const bucket of this.durations) if (seconds <= bucket.bound) bucket.count++;
    this.seconds += seconds;
  }

  countToolCall(tool: string, outcome: string): void {
    increment(this.toolCalls, `{tool="${tool}",outcome="${outcome}"}`);
  }

  toString(): string {
    const histogram: Samples = [
      ...this.durations.map(({ bound, count }): [string, number] => [
        `_bucket{le="${Number.isFinite(bound) ? bound : "+Inf"}"}`,
        count,
      ]),
      ["_sum", this.seconds],
      ["_count", this.durations.at(-1)?.count ?? 0],
    ];
    return [
      family("http_requests_total", "counter", "Requests, by route and status.", this.requests),
      family("http_request_duration_seconds", "histogram", "Time to a request's answer.", histogram),
      family(
        "tool_calls_total",
        "counter",
        "Agents' tool calls, by tool and by ok or error code.",
        this.toolCalls,
      ),
    ].join("");
  }
}
