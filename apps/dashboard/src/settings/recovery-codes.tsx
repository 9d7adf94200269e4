import type { RecoveryCodes } from "@agentmail/protocol";
import { Download, Printer } from "lucide-react";
import { useSession } from "../api/index.ts";
import type { Secret } from "../secrets/secret-dialog.tsx";
import { Button, CodeBlock, download } from "../ui/index.ts";

/** Gives the dialog for an answer that may have new recovery codes. */
export function useRecoveryCodesSecret() {
  const { public_url, account } = useSession();
  const page = `${public_url}/recover`;
  return ({ recovery_codes }: RecoveryCodes): Secret | null => {
    if (!recovery_codes) return null;
    const text = recovery_codes.join("\n");
    const file = `AgentMail Relay recovery codes for ${account?.name}\nEach signs in once, at ${page}\n\n${text}\n`;
    return {
      title: "Save your recovery codes",
      content: (
        <>
          <p>
            If you lose your passkeys, each of these signs you in once, at {page}. They are shown only now.
            Keep them apart from your passkey.
          </p>
          <CodeBlock text={text} what="recovery codes" />
        </>
      ),
      confirm: "I have saved them",
      actions: (
        <>
          <Button
            icon={Download}
            onClick={() => download("agentmail-recovery-codes.txt", "text/plain", [file])}
          >
            Download
          </Button>
          <Button icon={Printer} onClick={() => print()}>
            Print
          </Button>
        </>
      ),
    };
  };
}
