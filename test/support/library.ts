// The library against a relay inside the test's process.
import { Account, AgentMail } from "@agentmail/client";

const URL_OF_RELAY = "http://localhost:7725";

/** `net.intercept` may answer in place of the relay, which `pass` reaches. */
export function libraryOn(world) {
  const net = { intercept: undefined, paths: [] };
  async function fetch(address, init = {}) {
    const { pathname, search } = new URL(address);
    const pass = () => world.request(`${pathname}${search}`, init);
    net.paths.push(pathname);
    return net.intercept ? net.intercept(pathname, pass) : pass();
  }
  const options = { url: URL_OF_RELAY, fetch };
  return Object.assign(net, {
    options,
    mailOf: ({ apiKey, api_key }, more) => new AgentMail({ ...options, apiKey: apiKey ?? api_key, ...more }),
    accountOf: async (person) =>
      new Account({ ...options, token: (await person.ok("POST", "/tokens", { name: "a program" })).token }),
    /** The next request to such a path takes effect, and its answer is lost. */
    loseAnswerTo(pattern) {
      net.intercept = async (path, pass) => {
        const answer = await pass();
        if (!pattern.test(path)) return answer;
        net.intercept = undefined;
        throw new TypeError("fetch failed");
      };
    },
  });
}

/** Gathers an account's events from now on, or from `after`. */
export async function listen(account, after) {
  const ending = new AbortController();
  const events = [];
  let ended = Promise.resolve();
  await new Promise((onOpen, reject) => {
    ended = (async () => {
      for await (const event of account.events({ after, signal: ending.signal, onOpen })) events.push(event);
    })().catch((error) => {
      reject(error);
      return error;
    });
  });
  return {
    events,
    ended,
    stop() {
      ending.abort();
      return ended;
    },
  };
}
