// The relay's own tools, run inside the program on keys and pins that it stores itself.
import { decodeKeyring, fromBase64, type Keyring, type Pin, toBase64 } from "@agentmail/crypto";
import { noblePrimitives as primitives } from "@agentmail/crypto/noble";
import { callTool, type Mailbox, openFile, type Pins, readWhole, uploadFile } from "@agentmail/mailbox";
import {
  aboutResponse,
  checkDomains,
  forbidden,
  MailError,
  orElse,
  pinNameOf,
  remotePostOffice,
  wireCall,
  wirePath,
  wireRefusal,
  withoutDomain,
} from "@agentmail/protocol";
import type { Connection } from "./connection.ts";
import type { Identity, LocalOptions } from "./identity.ts";
import type { Transport } from "./transport.ts";
import { AgentMailError } from "./types.ts";

const UNLOCKED = { locked: false, autoLockAt: null };

export const storedPin = ({ epoch, keyId, distrusted }: Pin) => ({
  epoch,
  key_id: toBase64(keyId),
  distrusted,
});

export class LocalMailbox {
  private readonly options: LocalOptions;
  private readonly keyring: Keyring;
  private identity: Identity;
  private connection: Connection | undefined;
  private about: ReturnType<typeof aboutResponse.parse> | undefined;
  private saving: Promise<unknown> = Promise.resolve();

  constructor({ identity, ...options }: LocalOptions & { identity: Identity }) {
    const keyring =
      identity?.version === 1 &&
      orElse(() => decodeKeyring(primitives, fromBase64(identity.keyring)), undefined);
    if (!keyring || !Array.isArray(identity.pins) || typeof options.save !== "function")
      throw new AgentMailError(
        "VALIDATION_ERROR",
        'Give "save", and an "identity" of version 1 as that was given it.',
      );
    [this.options, this.identity, this.keyring] = [options, identity, keyring];
  }

  /** One at a time, and nothing counts until it is stored. */
  private change(next: (identity: Identity) => Identity): Promise<void> {
    const saved = this.saving.then(async () => {
      const changed = next(this.identity);
      await this.options.save(changed);
      this.identity = changed;
    });
    this.saving = saved.catch(() => {});
    return saved;
  }

  private readonly pins: Pins = {
    fetch: async (handles) => {
      const stored = new Map(this.identity.pins);
      return new Map(
        handles.flatMap((handle): [string, Pin][] => {
          const pin = stored.get(pinNameOf(handle));
          return pin
            ? [[handle, { epoch: pin.epoch, keyId: fromBase64(pin.key_id), distrusted: pin.distrusted }]]
            : [];
        }),
      );
    },
    move: (handle, from, to) =>
      this.change((identity) => {
        const pins = new Map(identity.pins);
        const present = pins.get(pinNameOf(handle))?.key_id;
        if (present !== (from && toBase64(from.keyId)) && present !== toBase64(to.keyId))
          throw new MailError(
            "UNAVAILABLE",
            `Another key of ${pinNameOf(handle)} was pinned during this call. Try again.`,
            1,
          );
        return { ...identity, pins: [...pins.set(pinNameOf(handle), storedPin(to))] };
      }),
  };

  private async open(connection: Connection, signal?: AbortSignal): Promise<Mailbox> {
    const failures = {
      ...connection.failures,
      refusal: (reply: Parameters<typeof wireRefusal>[1]) => wireRefusal("local agent", reply),
    };
    const post = async (operation: string, json: unknown) =>
      (
        await connection.request<{ result: unknown }>(
          wirePath("post", operation),
          { method: "POST", json, signal },
          failures,
        )
      ).result;
    this.about ??= aboutResponse.parse(await post("about", {}));
    const { pins, own_domains, address } = this.identity;
    const { domains, learned } = checkDomains(
      this.about.domains,
      pins.map(([name]) => name),
      own_domains,
    );
    if (learned)
      await this.change((identity) => ({
        ...identity,
        own_domains: [...new Set([...identity.own_domains, ...learned])],
      }));
    const keyring = async () => this.keyring;
    return {
      ...{
        handle: withoutDomain(address),
        relay: this.about.relay_id,
        domains,
        primitives,
        pins: this.pins,
        clock: Date.now,
      },
      scope: this.about.scope,
      postOffice: remotePostOffice(wireCall(post)),
      keychain: {
        custody: "local",
        use: keyring,
        peek: keyring,
        status: async () => UNLOCKED,
        unlock: async () => UNLOCKED,
      },
      aliases: async () => new Map(),
      checkReviewKey: async () => {
        if (!this.options.allowReview)
          throw forbidden(
            "The relay says that this message needs approval, which would let it read the message. Nothing was sent. To agree, set allowReview.",
          );
      },
      reportFault: (error) => {
        if (!(error instanceof MailError)) console.error(error);
      },
    };
  }

  /** For work that is no tool. */
  use<Result>(work: (mailbox: Mailbox) => Promise<Result>): Promise<Result> {
    const { connection } = this;
    if (!connection) throw new Error("expected a connection");
    return connection.retrying(async () => work(await this.open(connection)), { isRepeatable: true });
  }

  transportOver(connection: Connection): Transport {
    this.connection = connection;
    return {
      connection,
      run: async (name, args, signal) => {
        const reply = await callTool(await this.open(connection, signal), name, args);
        if ("error" in reply) throw MailError.from(reply.error);
        // As it would read over HTTP, with no undefined members.
        return JSON.parse(JSON.stringify(reply.result));
      },
      upload: async ({ name, content_type }, bytes, signal) =>
        (
          await uploadFile(
            await this.open(connection, signal),
            { name, contentType: content_type, size: bytes.length },
            [bytes],
          )
        ).file_id,
      download: async (id, name, signal) =>
        readWhole(await openFile(await this.open(connection, signal), id.trim().toLowerCase(), name)),
    };
  }
}
