import { OAuthError } from "./errors.ts";

/** An empty parameter counts as absent, and none may come twice (RFC 6749 §3.1). */
export function parameter(parameters: URLSearchParams, name: string): string | undefined {
  const [value, ...others] = new Set(parameters.getAll(name));
  if (others.length > 0) throw new OAuthError("invalid_request", `The parameter ${name} is given twice.`);
  if (value?.includes("\0"))
    throw new OAuthError("invalid_request", `The parameter ${name} holds a NUL character.`);
  return value || undefined;
}

export function required(parameters: URLSearchParams, name: string): string {
  const value = parameter(parameters, name);
  if (value === undefined) throw new OAuthError("invalid_request", `The parameter ${name} is missing.`);
  return value;
}
