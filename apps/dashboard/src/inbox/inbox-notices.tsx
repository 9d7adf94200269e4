import { HUMAN, type InboxAttention } from "@agentmail/protocol";
import { Inbox, MessageCircleQuestion } from "lucide-react";
import { useLocation } from "wouter";
import { account, agentPath } from "../api/index.ts";
import { FormButton, LinkButton, Notice } from "../ui/index.ts";
import { describeWaiting, ROOM_WORDS } from "./words.ts";

const MakeRoom = () => (
  <FormButton
    label="Make room"
    title="Delete the mail that you have read?"
    submit="Delete read mail"
    tone="danger"
    onSubmit={() => account("POST", agentPath(HUMAN, "/mail/clear"))}
  >
    <p>It goes from your inbox for good. Unread mail stays, and so do questions that wait for your answer.</p>
  </FormButton>
);

export function InboxNotices(attention: Partial<InboxAttention>) {
  const { inbox_waiting = 0, inbox_questions = 0, inbox_room = "enough" } = attention;
  const isThere = useLocation()[0].startsWith("/inbox");
  const isAsked = inbox_questions > 0;
  return (
    <>
      {inbox_waiting > 0 && !isThere && (
        <Notice
          icon={isAsked ? MessageCircleQuestion : Inbox}
          action={
            <LinkButton href={isAsked ? "/inbox/questions" : "/inbox"}>
              {isAsked ? "Answer" : "Read"}
            </LinkButton>
          }
        >
          {describeWaiting(attention)}
        </Notice>
      )}
      {inbox_room !== "enough" && (
        <Notice tone="warning" icon={Inbox} action={<MakeRoom />}>
          {ROOM_WORDS[inbox_room]}
        </Notice>
      )}
    </>
  );
}
