import { firstCharacters, LIMITS } from "@agentmail/protocol";

export function replySubject(subject: string): string {
  return /^re:/i.test(subject) ? subject : firstCharacters(`Re: ${subject}`, LIMITS.subjectCharacters);
}
