import type { Custody, HandleCheck, IssuedApiKey, Pairing, SendPolicy } from "@agentmail/protocol";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { account, useSession, withQuery } from "../api/index.ts";
import { PolicyChoice } from "../approvals/policy-choice.tsx";
import { apiKeySecret } from "../keys/connect.tsx";
import { pairingSecret } from "../keys/pair.tsx";
import { NewPassphraseFields, newPassphraseIn } from "../keys/passphrase-fields.tsx";
import { inWorker, openKeys } from "../keys-worker/client.ts";
import { requestSecret } from "../secrets/request-secret.tsx";
import type { Secret } from "../secrets/secret-dialog.tsx";
import { Choice, Field, Form, Loaded, Page, useDebounced, type Values } from "../ui/index.ts";
import { PairingPage, ReadyPage } from "./agent-made.tsx";

const CUSTODY = [
  {
    value: "server",
    label: "The relay",
    description: "Always ready. A thief of the database alone reads nothing.",
  },
  {
    value: "passphrase",
    label: "A passphrase",
    description: "Made in this browser. The relay reads mail only while you have unlocked it.",
  },
  {
    value: "local",
    label: "Your machine",
    description: "Made there by a command. End to end with other such agents.",
  },
] as const;

/** With no handle, the relay suggests one. */
function useHandleCheck(handle?: string) {
  return useQuery({
    queryKey: ["free-handle", handle],
    queryFn: () => account<HandleCheck>("GET", withQuery("/free-handle", { handle })),
    enabled: handle !== "",
    staleTime: "static",
    gcTime: 0,
  });
}

function HandleField({ suggestion }: { suggestion: string }) {
  const [text, setText] = useState(suggestion);
  const settled = useDebounced(text.trim());
  const { data, error } = useHandleCheck(settled);
  const check = settled === text.trim() ? data : undefined;
  const waiting = text.trim() === "" || error ? "3 to 32 letters, digits or hyphens." : "Checking…";
  return (
    <Field
      name="handle"
      label="Handle"
      defaultValue={suggestion}
      suffix={`@${useSession().domain}`}
      required
      verbatim
      maxLength={100}
      onText={setText}
      problem={check?.problem}
      hint={
        <span role="status">
          {check ? <span className="success-text">Available.</span> : waiting} It cannot be changed later.
        </span>
      }
    />
  );
}

type Made = IssuedApiKey | Pairing;

/** `show` gives the dialog for what was made, unless it has found a place on the page. */
function NewAgentForm({ suggestion, show }: { suggestion: string; show(made: Made): Secret | null }) {
  const [custody, setCustody] = useState<Custody>("server");
  const [send_policy, setPolicy] = useState<SendPolicy>("free");
  async function create(values: Values): Promise<void> {
    const order = { handle: values.handle ?? "", display_name: values.display_name, send_policy };
    if (custody === "local") {
      const risk = "A pairing code may have been made, but has not reached you.";
      const remedy = "Create the agent again later, which replaces that code.";
      await requestSecret({ path: "/pairings", body: order, risk, remedy, show });
      return;
    }
    const passphrase = custody === "passphrase" ? newPassphraseIn(values) : undefined;
    const keys = passphrase && (await inWorker("firstKeys", order.handle, passphrase));
    const { handle } = await requestSecret({
      path: "/agents",
      body: { ...order, keys },
      risk: `The agent “${order.handle}” may have been made, but its API key has not reached you.`,
      remedy: "If it appears under Agents, open its Keys and rotate “default” to get a key.",
      show,
    });
    // If this fails, the inbox asks for the passphrase.
    if (passphrase) await openKeys(handle, passphrase).catch(() => {});
  }
  return (
    <Form submit="Create agent" onSubmit={create}>
      <HandleField suggestion={suggestion} />
      <Field name="display_name" label="Display name" placeholder="Optional, such as Code reviewer" />
      <Choice
        legend="Who holds its keys"
        look="cards"
        options={CUSTODY}
        value={custody}
        onChange={setCustody}
      />
      {custody === "passphrase" && <NewPassphraseFields />}
      <PolicyChoice value={send_policy} onChange={setPolicy} />
    </Form>
  );
}

export function NewAgentPage() {
  const suggestion = useHandleCheck();
  const { domain } = useSession();
  const [made, setMade] = useState<Made | null>(null);
  const isOpen = useRef(false);
  useEffect(() => {
    isOpen.current = true;
    return () => {
      isOpen.current = false;
    };
  }, []);

  function show(reply: Made): Secret | null {
    const address = `${reply.handle}@${domain}`;
    if (!isOpen.current)
      return "code" in reply ? pairingSecret(reply, address) : apiKeySecret(reply, address);
    setMade(reply);
    return null;
  }

  if (made) return "code" in made ? <PairingPage pairing={made} /> : <ReadyPage issued={made} />;
  return (
    <Page title="New agent" description="An address and a mailbox, ready in one click.">
      <div className="card narrow">
        <Loaded query={suggestion}>{({ handle }) => <NewAgentForm suggestion={handle} show={show} />}</Loaded>
      </div>
    </Page>
  );
}
