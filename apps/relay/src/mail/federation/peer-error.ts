import { describeTrouble, MailError, type PeerTrouble } from "@agentmail/protocol";

/** Another relay could not be used. It carries nothing that the other side worded. */
export class PeerError extends Error {
  override readonly name = "PeerError";
  readonly trouble: PeerTrouble;
  /** The seconds that it asked this relay to wait. */
  readonly retryAfter?: number;
  /** What it met in looking this relay up. */
  readonly itsTrouble?: PeerTrouble;
  /** Of its answer, if it gave one. */
  readonly status?: number;

  constructor(trouble: PeerTrouble, more: Pick<PeerError, "retryAfter" | "itsTrouble" | "status"> = {}) {
    super(trouble);
    this.trouble = trouble;
    this.retryAfter = more.retryAfter;
    this.itsTrouble = more.itsTrouble;
    this.status = more.status;
  }

  /** For an agent or an owner whose call needed that relay. */
  forCaller(domain: string): MailError {
    const cause = `${describeTrouble(domain, this.trouble)} Nothing was changed or sent.`;
    const wording = {
      agent: `${cause} Try again later, or tell your user (write to human).`,
      person: `${cause} This relay's operator can test the connection with: agentmail doctor --peer ${domain}`,
    };
    return new MailError("UNAVAILABLE", wording, this.retryAfter ?? 60);
  }
}

/** For a `catch`. */
export const asPeerError = (error: unknown): PeerError => {
  if (error instanceof PeerError) return error;
  throw error;
};
