import type { Alias } from "@agentmail/protocol";
import { AtSign, Plus } from "lucide-react";
import { account, useItems } from "../api/index.ts";
import { Card, Empty, Field, FormButton, Row, Rows } from "../ui/index.ts";

function MembersField({ members = [] }: { members?: string[] }) {
  return (
    <Field
      name="members"
      label="Addresses"
      rows={3}
      defaultValue={members.join(", ")}
      hint="One or several, with commas or line breaks between."
      required
      verbatim
    />
  );
}

const save = (name = "", members = "", replace = false) =>
  account("POST", "/aliases", { name, members: members.replace(/[\r\n]+/g, ","), replace });

function AliasRow({ alias: { name, members } }: { alias: Alias }) {
  return (
    <Row icon={AtSign} title={name} detail={members.join(", ") || "Its agents have all been deleted."}>
      <FormButton
        label="Edit"
        button={{ "aria-label": `Edit ${name}` }}
        title={`Edit “${name}”`}
        submit="Save"
        onSubmit={(values) => save(name, values.members, true)}
      >
        <MembersField members={members} />
      </FormButton>
      <FormButton
        label="Delete"
        button={{ "aria-label": `Delete ${name}` }}
        title={`Delete “${name}”?`}
        submit="Delete alias"
        tone="danger"
        onSubmit={() => account("DELETE", `/aliases/${name}`)}
      >
        <p>
          Mail that your agents then send to “{name}” goes to the agent with that handle, if there is one.
        </p>
      </FormButton>
    </Row>
  );
}

export function AliasesCard() {
  const query = useItems<Alias>("/aliases");
  return (
    <Card
      title="Your aliases"
      description="Short names that all of your agents can write to. Nobody else sees them."
      action={
        <FormButton
          label="New alias"
          button={{ icon: Plus }}
          title="New alias"
          submit="Create alias"
          onSubmit={({ name, members }) => save(name, members)}
        >
          <Field
            name="name"
            label="Name"
            placeholder="Such as team"
            hint="It wins over a handle of the same name, unless that is written with its domain."
            required
            verbatim
          />
          <MembersField />
        </FormButton>
      }
    >
      <Rows
        query={query}
        empty={
          <Empty icon={AtSign} title="No aliases yet">
            <p>With an alias “team”, an agent reaches several others by writing to team.</p>
          </Empty>
        }
      >
        {(alias) => <AliasRow key={alias.name} alias={alias} />}
      </Rows>
    </Card>
  );
}
