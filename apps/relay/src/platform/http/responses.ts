import { ERROR_CATALOGUE, type ErrorBody, type MailError } from "@agentmail/protocol";

export function errorResponse(error: ErrorBody, body: object = { error }): Response {
  const headers: Record<string, string> = {};
  if (error.retry_after !== null) headers["retry-after"] = String(error.retry_after);
  if (error.code === "UNAUTHORIZED") headers["www-authenticate"] = 'Bearer realm="agentmail"';
  return Response.json(body, { status: ERROR_CATALOGUE[error.code].status, headers });
}

/** Suits the health route and every other alike. */
export function unavailableResponse(error: MailError, status: "unavailable" | "starting" = "unavailable") {
  return errorResponse(error.toJSON(), { status, error });
}
