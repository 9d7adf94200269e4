import { CONFIRM_PATH } from "@agentmail/protocol";
import { refusalIn, signIn } from "../api/index.ts";
import { ActionButton, Loaded } from "../ui/index.ts";
import { DeadLink } from "./dead-link.tsx";
import { Doorway } from "./doorway.tsx";
import { AskBeforeSwitching } from "./switch-account.tsx";
import { useToken } from "./use-token.ts";

/** `agentmail setup` adds what it wants confirmed. */
const pageAfter = () =>
  new URLSearchParams(location.search).has("hash") ? CONFIRM_PATH + location.search : "/";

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
          <AskBeforeSwitching to={account}>
            <ActionButton tone="primary" action={() => signIn("link", { token }, pageAfter())}>
              <span>
                Sign in as <bdi>{account}</bdi>
              </span>
            </ActionButton>
          </AskBeforeSwitching>
        )}
      </Loaded>
    </Doorway>
  );
}
