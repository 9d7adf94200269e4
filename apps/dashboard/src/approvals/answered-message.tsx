import type { AgentSummary } from "@agentmail/protocol";
import { useQuery } from "@tanstack/react-query";
import { agentPath, useAccountQuery } from "../api/index.ts";
import { useWebmails } from "../mail/webmail.ts";
import { Exposed } from "./exposed.tsx";

/** From the agent's mailbox, where this tab can open it. It is not sent, and so the passkey does not sign it. */
export function AnsweredMessage({ handle, thread, id }: { handle: string; thread: string; id: string }) {
  const agent = useAccountQuery<AgentSummary>(agentPath(handle)).data;
  const webmailOf = useWebmails();
  const webmail = agent && webmailOf(agent);
  const { data } = useQuery({
    queryKey: ["answered", handle, thread],
    queryFn: () => webmail?.browse({ folder: "thread", thread_id: thread, bodies: true, limit: 25 }),
    select: (page) => page?.messages.find((message) => message.id === id),
    enabled: webmail?.closed === false,
    retry: false,
    gcTime: 0,
  });
  if (!data?.body) return null;
  return (
    <details className="answered" open>
      <summary>
        It answers this message from <bdi>{data.from}</bdi>
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard */}
      <blockquote tabIndex={0}>
        <Exposed text={data.body} />
        {data.next_offset !== undefined && " …"}
      </blockquote>
    </details>
  );
}
