import { LockOpen } from "lucide-react";
import { PassphraseField } from "../keys/passphrase-fields.tsx";
import { openKeys } from "../keys-worker/client.ts";
import { Form } from "../ui/index.ts";

export function OpenMailForm({ handle }: { handle: string }) {
  return (
    <Form
      inline
      submit="Open"
      icon={LockOpen}
      onSubmit={({ passphrase = "" }) => openKeys(handle, passphrase)}
    >
      <PassphraseField />
    </Form>
  );
}
