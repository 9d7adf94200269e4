import { fingerprintOf } from "@agentmail/crypto";
import {
  deleteAlias,
  listAliases,
  listContactRequests,
  type Search,
  saveAlias,
  searchDirectory,
} from "@agentmail/db";
import {
  type Alias,
  aliasNameOf,
  aliasRequest,
  type ContactRequest,
  fieldError,
  formatAddress,
  formatTime,
  HUMAN,
  isRemote,
  LIMITS,
  type ListedAgent,
  parseAddressList,
  parseNewAlias,
  quote,
  reading,
} from "@agentmail/protocol";
import { Hono } from "hono";
import type { SignedIn } from "../../identity/context.ts";
import { lockLiveAccount } from "../../identity/sign-in/sessions.ts";
import { noSuch, readBody } from "../../platform/http/arguments.ts";
import { namedPage } from "../../platform/http/named-page.ts";
import type { Relay } from "../../platform/relay.ts";
import { requireAgents } from "./require-agents.ts";

/** What all of an account's agents share: its aliases, the requests from other relays, and the relay's directory. */
export function addressBookRoutes(relay: Relay) {
  const { db, domains } = relay;
  return new Hono<SignedIn>()
    .get("/directory", async (context) => {
      const find = async (search: Search) =>
        (await searchDirectory(db, domains, search)).map(
          ({ handle, displayName, description, account, keyId }): ListedAgent => ({
            handle,
            address: formatAddress(handle, domains),
            display_name: displayName,
            description,
            account,
            fingerprint: fingerprintOf(keyId),
          }),
        );
      return context.json(await namedPage(context, find, ({ handle }) => handle));
    })
    .get("/contact-requests", async (context) => {
      const items = (await listContactRequests(db, context.var.accountId)).map(
        ({ handle, custody, sender, domain, keyId, createdAt }): ContactRequest => ({
          agent: formatAddress(handle, domains),
          custody,
          from: `${sender}@${domain}`,
          fingerprint: fingerprintOf(keyId),
          asked_at: formatTime(createdAt),
        }),
      );
      return context.json({ items });
    })
    .get("/aliases", async (context) => {
      const items = (await listAliases(db, context.var.accountId)).map(
        ({ name, members }): Alias => ({
          name,
          members: members.map((handle) => formatAddress(handle, domains)),
        }),
      );
      return context.json({ items });
    })
    .post("/aliases", async (context) => {
      const { accountId, by } = context.var;
      const request = await readBody(context, aliasRequest);
      const name = reading("name", () => parseNewAlias(request.name));
      const members = reading("members", () => parseAddressList(request.members, domains));
      if (members.length === 0 || members.length > LIMITS.recipients) {
        throw fieldError(
          "members",
          `An alias names 1 to ${LIMITS.recipients} addresses, and this has ${members.length}.`,
        );
      }
      await requireAgents(
        relay,
        "members",
        members.filter((member) => member !== HUMAN && !isRemote(member)),
      );
      await db.transaction(async (tx) => {
        await lockLiveAccount(tx, accountId);
        const aliases = await listAliases(tx, accountId);
        const exists = aliases.some((alias) => alias.name === name);
        if (exists && !request.replace) {
          throw fieldError(
            "name",
            `You have an alias ${quote(name)}. Edit that one, or choose another name.`,
          );
        }
        if (!exists && aliases.length >= LIMITS.aliasesPerAccount) {
          throw fieldError(
            "name",
            `An account may have ${LIMITS.aliasesPerAccount} aliases. Delete one first.`,
          );
        }
        await saveAlias(tx, by, { accountId, name, members });
      });
      return context.json({}, 201);
    })
    .delete("/aliases/:name", async (context) => {
      const { accountId, by } = context.var;
      const name = aliasNameOf(context.req.param("name"));
      if (!name || !(await deleteAlias(db, by, accountId, name))) throw noSuch("alias");
      return context.json({});
    });
}
