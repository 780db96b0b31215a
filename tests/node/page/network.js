// A proxy on loopback between a browser and the room, which a scenario can cut or slow down. Playwright's own routing
// would turn the browser's cache off.

import { createServer, request as sendRequest } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { agentRoom } from "./tools.js";

export class Network {
  /** A link that signs a browser in through this proxy. */
  link = "";
  latencyMs = 0;

  #server = createServer((request, response) => this.#forward(request, response));
  #sockets = new Set();
  #roomPort;
  #isCut = false;
  /** Each has a `pattern` for "METHOD path", and a function `handle` that runs before the request is forwarded. */
  #rules = new Set();

  static async start() {
    const network = new Network();
    const link = new URL(agentRoom("web", "--no-open"));
    network.#roomPort = link.port;
    network.#server.on("upgrade", (request, socket) => network.#forwardWebSocket(request, socket));
    await new Promise((resolve) => network.#server.listen(0, "127.0.0.1", resolve).unref());
    link.port = network.#server.address().port;
    network.link = link.href;
    return network;
  }

  cut() {
    this.#isCut = true;
    this.#server.closeAllConnections();
    for (const socket of this.#sockets) socket.destroy();
  }

  mend() {
    this.#isCut = false;
  }

  /** Such requests wait. The function that is returned lets them through. */
  hold(pattern) {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const rule = { pattern, handle: () => released };
    this.#rules.add(rule);
    return () => {
      this.#rules.delete(rule);
      release();
    };
  }

  /** Such requests reach the room, but their answers do not reach the page. The function that is returned ends that. */
  loseAnswers(pattern) {
    const rule = { pattern, handle: (response) => (response.isLost = true) };
    this.#rules.add(rule);
    return () => this.#rules.delete(rule);
  }

  /** The next such request gets this answer, with nothing that forbids caching it. */
  answerOnce(pattern, status, body) {
    const rule = {
      pattern,
      handle: (response) => {
        this.#rules.delete(rule);
        response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
      },
    };
    this.#rules.add(rule);
  }

  /** The web UI asks by HTTP before it opens a WebSocket, so the rules apply to that request. */
  #forwardWebSocket(request, socket) {
    if (this.#isCut) return socket.destroy();
    const upstream = connect(this.#roomPort, "127.0.0.1");
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    this.#sockets.add(socket);
    socket.pipe(upstream).pipe(socket);
    upstream.on("error", () => socket.destroy());
    socket.on("error", () => upstream.destroy());
    socket.on("close", () => upstream.destroy());
  }

  async #forward(request, response) {
    for (const rule of [...this.#rules]) {
      if (rule.pattern.test(`${request.method} ${request.url}`)) await rule.handle(response);
    }
    await sleep(this.latencyMs);
    if (response.writableEnded) return;
    if (this.#isCut || request.socket.destroyed) return response.destroy();

    const { method, url: path, headers } = request;
    const upstream = sendRequest({ host: "127.0.0.1", port: this.#roomPort, method, path, headers, agent: false });
    upstream.on("error", () => response.destroy());
    upstream.on("response", (answer) => {
      if (response.isLost) return response.destroy();
      answer.on("error", () => response.destroy());
      response.writeHead(answer.statusCode, answer.headers);
      answer.pipe(response);
    });
    response.on("close", () => upstream.destroy());
    request.pipe(upstream);
  }
}
