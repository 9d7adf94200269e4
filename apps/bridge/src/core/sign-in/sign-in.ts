// Has the owner sign in, and takes the result only if it is the right person's, and whole.
import { randomUUID } from "node:crypto";
import { ProviderError } from "../../providers/mail-provider.ts";
import type { SignIn } from "../../store/sign-ins.ts";
import { accessOf } from "./credential.ts";
import { Denied } from "./identity-service.ts";
import { loadVendor } from "./load-vendor.ts";
import { type Guide, type SignInOptions, vendorName } from "./vendor.ts";

/** Microsoft's codes for an app that lacks consent. */
const adviceOn = ({ message }: Denied) =>
  /AADSTS(65001|65004|90094)\b/.test(message)
    ? " A work or school account needs an administrator's consent to the app. Ask for it, and sign in again."
    : "";

/** Gmail ignores dots and what follows a plus, and has two domains. */
function mailboxOf(address: string): string {
  const lower = address.toLowerCase();
  const gmail = /^([^+@]*)[^@]*@(?:gmail|googlemail)\.com$/.exec(lower)?.[1];
  return gmail === undefined ? lower : `${gmail.replaceAll(".", "")}@gmail.com`;
}

export async function signIn(options: SignInOptions, guide: Guide): Promise<SignIn> {
  const { kind, user } = options;
  const name = vendorName(kind);
  const failed = (why: string) => new ProviderError("sign_in", `${why} Nothing was changed.`);
  const tokens = await (await loadVendor(kind)).signIn(options, guide).catch((error) => {
    throw error instanceof Denied
      ? failed(`The sign-in at ${name} failed (${error.message}).${adviceOn(error)}`)
      : error;
  });
  const { withheld, names, refreshToken } = tokens;
  if (withheld.length > 0)
    throw failed(
      `${name} was not told to allow ${withheld.join(" and ")}. Sign in again, and tick every box.`,
    );
  // A Microsoft account may have a Gmail address as its name, and there every dot counts.
  const normal = (address: string) => (kind === "google" ? mailboxOf(address) : address.toLowerCase());
  if (!names.map(normal).includes(normal(user))) {
    const [actual] = names;
    const isGraphMail = options.scopes.includes("Mail.Send");
    const otherWay =
      actual && !isGraphMail ? ` If you meant to, add --sign-in-as ${actual} to the command.` : "";
    throw failed(
      `You signed in to ${name} as ${actual ?? "someone without a verified address"}, not as ${user}. Sign in as ${user}, in a private window if need be.${otherWay}`,
    );
  }
  if (!refreshToken) throw failed(`${name} gave no refresh token, so the sign-in would not last.`);
  return { ...options, id: randomUUID(), refreshToken, access: accessOf(tokens) };
}
