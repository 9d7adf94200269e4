import * as z from "zod";
import { peerCheckRequest } from "./account/federation.ts";
import { type Route, route } from "./account/routes.ts";
import {
  agentListResponse,
  deletedAgentResponse,
  doctorResponse,
  loginLinkRequest,
  loginLinkResponse,
  newAgentRequest,
  newAgentResponse,
  purgeRequest,
  purgeResponse,
  recoveryRequest,
  recoveryResponse,
  rotationRequest,
  rotationStateResponse,
  rotationStepResponse,
} from "./admin.ts";

/** Under /v1/admin. */
export const ADMIN_ROUTES: Record<string, Route> = {
  list_agents: route("GET /agents", "Lists every account's agents, by handle", {
    input: z.strictObject({ after: z.string().optional() }),
    reply: agentListResponse,
  }),
  create_agent: route("POST /agents", "Makes an agent, and gives its key once", {
    input: newAgentRequest,
    reply: newAgentResponse,
    status: 201,
  }),
  delete_agent: route("DELETE /agents/{handle}", "Deletes an agent", { reply: deletedAgentResponse }),
  create_login_link: route("POST /login-links", "Gives a one-use link to the dashboard", {
    input: loginLinkRequest,
    reply: loginLinkResponse,
    status: 201,
  }),
  recover_account: route("POST /recoveries", "Says when a supervised account can be given a new passkey", {
    input: recoveryRequest,
    reply: recoveryResponse,
  }),
  rotation_state: route("GET /rotate-kek", "Says whether a rotation is due", {
    reply: rotationStateResponse,
  }),
  rotate_kek: route("POST /rotate-kek", "Rotates one batch", {
    input: rotationRequest,
    reply: rotationStepResponse,
  }),
  doctor: route("GET /doctor", "Checks the relay", { reply: doctorResponse }),
  doctor_peer: route("POST /doctor/peer", "Tests the way to another relay and back", {
    input: peerCheckRequest,
    reply: doctorResponse,
  }),
  purge: route("POST /purge", "Removes what has expired", { input: purgeRequest, reply: purgeResponse }),
};
