import { refusalIn } from "../api/request.ts";
import { signIn } from "../api/session.ts";
import { ActionButton } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { DeadLink } from "./dead-link.tsx";
import { Doorway } from "./doorway.tsx";
import { useToken } from "./use-token.ts";

/** Only the button spends the link, so a chat app's preview of it does not. */
export function LinkPage() {
  const { token, preview } = useToken<{ account: string }>("link");
  if (token === "")
    return <DeadLink reason="Its end is missing. Copy all of it, with the part after the #." />;
  const refusal = refusalIn(preview.error);
  if (refusal) return <DeadLink reason={refusal} />;
  return (
    <Doorway title="Sign in to AgentMail" description="This link works once.">
      <Loaded query={preview}>
        {({ account }) => (
          <ActionButton tone="primary" action={() => signIn("link", { token }, "/")}>
            <span>
              Sign in as <bdi>{account}</bdi>
            </span>
          </ActionButton>
        )}
      </Loaded>
    </Doorway>
  );
}
