import { account, isInDoubt, newAttempt, refresh } from "../api/index.ts";
import { Button, Dialog, ErrorText, messageOf, useAction } from "../ui/index.ts";
import { askBeforeLeaving, currentAccountId, hold } from "./held.tsx";
import { holdSecret, type Secret } from "./secret-dialog.tsx";

interface SecretRequest<Reply> {
  method?: "POST" | "PUT";
  /** Under /v1/account. */
  path: string;
  body?: unknown;
  /** With no answer: what may have happened all the same. */
  risk: string;
  /** How to mend that, for someone who stops trying. */
  remedy: string;
  /** Null if the reply has nothing for a dialog. */
  show(reply: Reply): Secret | null;
}

interface RetryProps extends Pick<SecretRequest<unknown>, "risk" | "remedy"> {
  /** Why the first try failed. */
  cause: unknown;
  retry(): Promise<void>;
  stop(refusal: unknown): void;
}

function RetryDialog({ risk, remedy, cause, retry, stop }: RetryProps) {
  const { busy, error = cause, run } = useAction<void>(retry);
  return (
    <Dialog insistent title="The relay did not confirm this" onClose={() => stop(error)}>
      <p>
        <strong>{risk}</strong> Try again to finish, and to see the result.
      </p>
      <p className="hint">You can also stop. {remedy}</p>
      {!busy && <ErrorText>{messageOf(error)}</ErrorText>}
      <div className="actions">
        <Button tone="primary" busy={busy} onClick={() => run()}>
          Try again
        </Button>
        <Button disabled={busy} onClick={() => stop(error)}>
          Stop trying
        </Button>
      </div>
    </Dialog>
  );
}

/**
 * Asks for something that is shown only once, and keeps it on screen until the person says that they have it.
 * If the answer is lost, they can repeat the very same request, to which the relay gives the same secret.
 */
export async function requestSecret<Reply>(order: SecretRequest<Reply>): Promise<Reply> {
  const { method = "POST", path, body, risk, remedy, show } = order;
  const accountId = currentAccountId();
  const attempt = newAttempt();

  async function send(): Promise<Reply> {
    const reply = await account<Reply>(method, path, body, attempt).finally(askBeforeLeaving());
    const secret = show(reply);
    if (secret) holdSecret(accountId, secret);
    return reply;
  }

  let cause: unknown;
  try {
    return await send();
  } catch (error) {
    if (!isInDoubt(error)) throw error;
    cause = error;
  }
  return new Promise((resolve, reject) => {
    hold(accountId, (close) => (
      <RetryDialog
        risk={risk}
        remedy={remedy}
        cause={cause}
        retry={async () => {
          resolve(await send());
          close();
        }}
        stop={(error) => {
          // A refusal of the repeat does not say what became of the first try.
          reject(
            new Error(
              `${isInDoubt(error) ? "The relay did not confirm this." : messageOf(error)} ${risk} ${remedy}`,
            ),
          );
          close();
          void refresh();
        }}
      />
    ));
  });
}
