const LOOPBACK = new Set(["localhost", "127.0.0.1", "[::1]"]);

/** Plain http is safe there, because it never leaves the machine. */
export const isLoopbackHttp = (url: URL) => url.protocol === "http:" && LOOPBACK.has(url.hostname);
