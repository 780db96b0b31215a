// A real HTTPS reverse proxy on loopback. Its settings are nginx's defaults, but for where it keeps its files.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { waitUntil } from "./tools.js";

/** run.js has the browser resolve this name to loopback. */
const HOST = "sofa.test";
const NOBODY = 65534;
/** Debian has nginx in a folder that is not on a user's PATH. */
const ENV = { ...process.env, PATH: `${process.env.SYSTEM_PATH}:/usr/sbin` };

/** By default, nginx passes no WebSocket on. */
export const WEBSOCKET_SETTINGS = `
  proxy_http_version 1.1;
  proxy_set_header Upgrade $http_upgrade;
  proxy_set_header Connection $http_connection;`;

/** Starts nginx in front of the room's port, until this process ends. Returns the proxy's origin. */
export async function startNginx(roomPort, settings = "") {
  const folder = mkdtempSync(join(tmpdir(), "nginx-"));
  const port = await freePort();
  writeFileSync(join(folder, "nginx.conf"), configuration(port, roomPort, settings));
  makeCertificate(folder);
  const user = giveToNobody(folder);
  const args = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  const nginx = spawn("nginx", args, { env: ENV, stdio: ["ignore", "ignore", "inherit"], ...user });
  nginx.unref();
  process.on("exit", () => nginx.kill());
  // nginx writes this file once it listens.
  await waitUntil("nginx to start", () => existsSync(join(folder, "nginx.pid")));
  return `https://${HOST}:${port}`;
}

function configuration(port, roomPort, settings) {
  const temporaryFolders = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  // In a user namespace nginx takes itself for root, and would give its files to a user who does not exist there.
  return `
    daemon off;
    master_process off;
    user root;
    pid nginx.pid;
    events {}
    http {
      access_log off;
      ${temporaryFolders.join(" ")}
      server {
        listen 127.0.0.1:${port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location / {
          proxy_pass http://127.0.0.1:${roomPort};
          proxy_set_header Host $host;
          proxy_set_header X-Forwarded-For $remote_addr;
          ${settings}
        }
      }
    }`;
}

function makeCertificate(folder) {
  const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${HOST} -keyout key.pem -out certificate.pem`;
  execFileSync("openssl", request.split(" "), { cwd: folder, env: ENV, stdio: "pipe" });
}

/** Returns the ids that nginx is to run with. Only the real root can give files away, and only it needs to. */
function giveToNobody(folder) {
  try {
    for (const name of [".", ...readdirSync(folder)]) chownSync(join(folder, name), NOBODY, NOBODY);
    return { uid: NOBODY, gid: NOBODY };
  } catch {
    return {};
  }
}

/** nginx cannot be told to choose a port itself. */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
