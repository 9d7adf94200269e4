import { type AgentSummary, firstCharacters, type WebmailMessage } from "@agentmail/protocol";
import { PencilLine } from "lucide-react";
import { useEffect, useRef } from "react";
import { Button, Field, Notice, Time } from "../ui/index.ts";
import { DraftForm } from "./draft-form.tsx";
import { draftEditor, type MailDraft, useDrafts } from "./mail-draft.ts";
import { blankReply, canAnswer, replyName } from "./replies.ts";
import { reveal } from "./reveal.ts";
import { useWebmail } from "./webmail.ts";

function Answered({ answers }: Pick<MailDraft, "answers">) {
  return (
    answers && (
      <>
        the message from {answers.from}, <Time value={answers.received_at} />
      </>
    )
  );
}

interface ReplyFormProps {
  agent: AgentSummary;
  threadId: string;
  messages: WebmailMessage[];
  answeredId: string;
  /** Each new value brings the keyboard to the form. */
  picked?: object;
  onPick(id: string): void;
}

export function ReplyForm({ agent, threadId, messages, answeredId, picked, onPick }: ReplyFormProps) {
  const drafts = useDrafts();
  const { closed } = useWebmail(agent);
  const box = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!picked) return;
    box.current?.scrollIntoView({ block: "end" });
    box.current?.querySelector("textarea")?.focus();
  }, [picked]);
  if (closed) return null;

  const name = replyName(agent, answeredId);
  const message = messages.find(({ id }) => id === answeredId);
  const start = message && canAnswer(message) ? blankReply(agent, message) : undefined;
  // A draft outlasts the message that it answers.
  const draft = drafts.get(name) ?? start;
  const editor = draft && draftEditor(name, start ?? draft);
  const unsent = [...drafts].flatMap(([other, { answers, body, files }]) => {
    const isHere = answers?.thread_id === threadId && other === replyName(agent, answers.id);
    return isHere && other !== name && (body.trim() !== "" || files.length > 0) ? [answers] : [];
  });
  if (!editor && unsent.length === 0) return null;
  return (
    <section className="message reply" aria-label="Reply" ref={box}>
      {unsent.map((answers) => (
        <Notice
          key={answers.id}
          icon={PencilLine}
          action={<Button onClick={() => onPick(answers.id)}>Continue</Button>}
        >
          You have an unsent reply to <Answered answers={answers} />.
        </Notice>
      ))}
      {editor && (
        <>
          <div className="answered">
            <p>
              Answering <Answered answers={draft.answers} />
            </p>
            {message?.body && <bdi className="hint">{reveal(firstCharacters(message.body, 200))}</bdi>}
          </div>
          <DraftForm key={name} agent={agent} editor={editor} submit="Send reply">
            <Field
              {...editor.field("body")}
              label="Your reply"
              rows={4}
              placeholder="Markdown works"
              required
            />
          </DraftForm>
        </>
      )}
    </section>
  );
}
