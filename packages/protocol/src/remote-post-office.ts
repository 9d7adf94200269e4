// The client of the post office over HTTP.
import { isPartyHandle, shownHandle } from "./address.ts";
import { LIMITS } from "./limits.ts";
import { POST_OFFICE_METHODS, POST_OFFICE_WIRE, type PostOffice } from "./post-office.ts";
import { type CallOn, callOn, type Post } from "./wire.ts";

export type WireCall = CallOn<typeof POST_OFFICE_WIRE>;

export const wireCall = (post: Post<typeof POST_OFFICE_WIRE>): WireCall => callOn(POST_OFFICE_WIRE, post);

/** One wait of any length, made of the relay's short ones. */
const waitInTurns =
  (call: WireCall): PostOffice["wait"] =>
  async ({ awaited, limit, seconds: total }, signal) => {
    for (let left = total; ; ) {
      const seconds = Math.min(left, LIMITS.silentWaitSeconds);
      const askedAt = performance.now();
      const arrivals = await call("wait", { awaited, limit, seconds }, signal);
      left -= seconds;
      // A relay that is stopping answers at once, and must not be asked in a tight loop.
      const endedEarly = performance.now() - askedAt < (seconds - 1) * 1000;
      const { copies, decisions, tasks, undelivered } = arrivals;
      if (left === 0 || endedEarly || [copies, decisions, tasks, undelivered].flat().length > 0)
        return arrivals;
    }
  };

export function remotePostOffice(call: WireCall): PostOffice {
  const methods = POST_OFFICE_METHODS.map(([name, method]) => [
    method,
    (request = {}) => call(name, request),
  ]);
  return {
    ...(Object.fromEntries(methods) as PostOffice),
    async lookUp(wanted) {
      const handles = wanted.handles.filter(isPartyHandle);
      // An entry for "Alice" would have no pin, and its mail would pass for alice's.
      const entries = await call("look_up", { ...wanted, handles });
      return entries.filter(
        ({ handle }) => handles.includes(handle) || handles.includes(shownHandle(handle)),
      );
    },
    wait: waitInTurns(call),
  };
}
