import type { Pairing } from "@agentmail/protocol";
import { Cable, Fingerprint, Inbox, Laptop, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useSession } from "../api/index.ts";
import { requestSecret } from "../secrets/request-secret.tsx";
import { Empty, Field, FormButton, Loaded, Page, Row } from "../ui/index.ts";
import { BridgeCard } from "./bridge-card.tsx";
import { PairBridge } from "./pair-bridge.tsx";
import { useBridges } from "./use-bridges.ts";

const TRAITS = [
  {
    icon: Laptop,
    title: "Your passwords stay with you",
    detail: "It signs in to your provider from your machine, and opens no port. The relay never gets them.",
  },
  {
    icon: Inbox,
    title: "One inbox",
    detail:
      "New mail is cleaned, sealed and delivered to the agents that you choose, marked as from outside.",
  },
  {
    icon: Fingerprint,
    title: "Nothing is sent without you",
    detail: "Sending, trashing and unsubscribing wait for your passkey, which the bridge checks for itself.",
  },
];

function Introduction({ children }: { children: ReactNode }) {
  return (
    <div className="card introduction">
      <Empty icon={Cable} title="No bridges yet">
        <p>
          A bridge is a small program on a machine of yours. It lets your agents read and answer your real
          email, at any provider with IMAP and SMTP.
        </p>
        {children}
      </Empty>
      <ul className="rows boxed">
        {TRAITS.map(({ icon, title, detail }) => (
          <Row key={title} icon={icon} title={title} detail={detail} />
        ))}
      </ul>
    </div>
  );
}

export function BridgesPage() {
  const query = useBridges({ live: true });
  const hasPasskey = useSession().account?.has_passkey;
  const add = (
    <FormButton
      label="Add a bridge"
      button={{ tone: "primary", icon: Plus }}
      title="Add a bridge"
      submit="Make a pairing code"
      onSubmit={({ name = "" }) =>
        requestSecret<Pairing>({
          path: "/bridges",
          body: { name },
          risk: "A pairing code may have been made, but has not reached you.",
          remedy: "No bridge is added, because nobody has that code.",
          show: (pairing) => ({
            title: `Pair “${name}”`,
            wide: true,
            content: <PairBridge pairing={pairing} />,
            confirm: "I have the command",
          }),
        })
      }
    >
      <Field
        name="name"
        label="Name"
        placeholder="Home server"
        maxLength={60}
        hint="The machine that will run it. One that stays on is best."
        required
      />
      <p className="hint">While you have a bridge, changes to your account take a passkey check.</p>
    </FormButton>
  );
  return (
    <Page
      title="Bridges"
      description="Your real email, for the agents that you choose."
      action={hasPasskey && add}
    >
      <Loaded query={query}>
        {({ bridges, passkeys }) =>
          bridges.length === 0 ? (
            <Introduction>
              {!hasPasskey && (
                <p>
                  <strong>Once you have added a passkey, you can add a bridge.</strong>
                </p>
              )}
            </Introduction>
          ) : (
            bridges.map((bridge) => <BridgeCard key={bridge.handle} bridge={bridge} passkeys={passkeys} />)
          )
        }
      </Loaded>
    </Page>
  );
}
