import { Link } from "wouter";
import { ErrorText } from "../ui/index.ts";
import { Doorway } from "./doorway.tsx";

export function DeadLink({ reason }: { reason: string }) {
  return (
    <Doorway title="This link does not work" footer={<Link href="/">Sign in another way</Link>}>
      <ErrorText>{reason}</ErrorText>
    </Doorway>
  );
}
