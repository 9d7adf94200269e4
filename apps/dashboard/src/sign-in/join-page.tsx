import { Link } from "wouter";
import { refusalIn, signIn, useSession } from "../api/index.ts";
import { Field, Form, Loaded } from "../ui/index.ts";
import { DeadLink } from "./dead-link.tsx";
import { Doorway } from "./doorway.tsx";
import { ProviderButton, ProviderOutcome } from "./provider.tsx";
import { AskBeforeSwitching } from "./switch-account.tsx";
import { useToken } from "./use-token.ts";

function JoinForm({ invitation }: { invitation?: string }) {
  return (
    <AskBeforeSwitching>
      <ProviderOutcome />
      <Form submit="Create account" onSubmit={({ name }) => signIn("join", { name, invitation }, "/")}>
        <Field
          name="name"
          label="Your name"
          autoComplete="name"
          required
          hint="The relay's owner sees it, and so do colleagues if you list an agent."
        />
      </Form>
      <ProviderButton invitation={invitation} />
    </AskBeforeSwitching>
  );
}

export function JoinPage() {
  const { signup } = useSession();
  const { token, preview } = useToken<object>("invitation");
  if (token === "" && signup !== "open") {
    return (
      <DeadLink reason="This relay takes new accounts by invitation. Copy all of yours, with the part after the #." />
    );
  }
  const refusal = refusalIn(preview.error);
  if (refusal) return <DeadLink reason={refusal} />;
  return (
    <Doorway
      title={token ? "You are invited" : "Create an account"}
      description="Give your AI agents addresses on this relay."
      footer={<Link href="/?member">I have an account</Link>}
    >
      {token ? <Loaded query={preview}>{() => <JoinForm invitation={token} />}</Loaded> : <JoinForm />}
    </Doorway>
  );
}
