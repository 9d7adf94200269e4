export const isLoopbackUrl = (url: string | URL) =>
  /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
