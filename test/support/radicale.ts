// A throwaway Radicale, a CalDAV server, on loopback.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { throwawayFolder } from "./throwaway-folder.ts";

export const INSTALL_RADICALE = "sudo apt-get install radicale";

export const findRadicale = () =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "radicale"))
    .find(existsSync);

export async function startRadicale() {
  const program = findRadicale();
  if (!program) throw new Error(`Radicale is missing. Install it with: ${INSTALL_RADICALE}`);
  const root = throwawayFolder("agentmail-radicale-");
  writeFileSync(join(root, "users"), "");
  const configuration = [
    "[server]\nhosts = 127.0.0.1:0",
    `[auth]\ntype = htpasswd\nhtpasswd_filename = ${root}/users\nhtpasswd_encryption = plain\ndelay = 0`,
    "[rights]\ntype = owner_only",
    `[storage]\nfilesystem_folder = ${root}/data`,
    "[logging]\nlevel = info",
  ];
  writeFileSync(join(root, "config"), `${configuration.join("\n")}\n`);

  // The shell ends its own new process group once its input closes, which also happens if this process dies.
  const script = '("$0" --config config; kill -KILL 0) & read -r line; kill -KILL 0';
  const shell = spawn("sh", ["-c", script, program], { cwd: root, detached: true });
  const closed = once(shell, "close");
  const url = await new Promise<string>((resolve, reject) => {
    let log = "";
    shell.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-4000);
      const port = /Listening on '.*:(\d+)'/.exec(log)?.[1];
      if (port) resolve(`http://127.0.0.1:${port}`);
    });
    shell.stdout.resume();
    closed.then(() => reject(new Error(`Radicale did not start:\n${log}`)), reject);
  });

  return {
    url,
    /** It has no calendar yet. Its `request` throws unless it succeeds. */
    addUser(user) {
      const password = `pä ${randomBytes(8).toString("hex")}`;
      appendFileSync(join(root, "users"), `${user}:${password}\n`);
      const authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
      const home = `/${encodeURIComponent(user)}/`;

      async function request(method, path, body = undefined) {
        const response = await fetch(url + path, { method, body, headers: { authorization } });
        const text = await response.text();
        if (!response.ok) throw new Error(`Radicale answered ${method} ${path} with ${response.status}.`);
        return text;
      }

      /** Gives its path. */
      async function addCalendar(name, { zone = "", holds = "VEVENT" } = {}) {
        const path = `${home}${encodeURIComponent(name.toLowerCase())}/`;
        const properties = [
          `<displayname>${name}</displayname>`,
          `<c:supported-calendar-component-set><c:comp name="${holds}"/></c:supported-calendar-component-set>`,
          zone &&
            `<c:calendar-timezone>BEGIN:VCALENDAR\nBEGIN:VTIMEZONE\nTZID:${zone}\nEND:VTIMEZONE\nEND:VCALENDAR</c:calendar-timezone>`,
        ];
        const namespaces = 'xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"';
        const body = `<c:mkcalendar ${namespaces}><set><prop>${properties.join("")}</prop></set></c:mkcalendar>`;
        await request("MKCALENDAR", path, body);
        return path;
      }
      return { user, password, home, request, addCalendar };
    },
    async stop() {
      shell.stdin.end();
      await closed;
      rmSync(root, { recursive: true, force: true });
    },
  };
}
