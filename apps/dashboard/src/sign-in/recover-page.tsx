import { Link } from "wouter";
import { signIn } from "../api/index.ts";
import { Field, Form } from "../ui/index.ts";
import { Doorway } from "./doorway.tsx";
import { AskBeforeSwitching } from "./switch-account.tsx";

export function RecoverPage() {
  return (
    <Doorway
      title="Use a recovery code"
      description="You were given these with your first passkey. Each works once. Adding a passkey with one revokes your bridges."
      footer={<Link href="/?member">Back to signing in</Link>}
    >
      <AskBeforeSwitching>
        <Form submit="Sign in" onSubmit={({ code }) => signIn("recovery-code", { code }, "/settings")}>
          <Field name="code" label="Recovery code" placeholder="XXXXX-XXXXX-XXXXX-XXXXX" required verbatim />
        </Form>
      </AskBeforeSwitching>
    </Doorway>
  );
}
