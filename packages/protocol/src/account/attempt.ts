/** Carries a random text, with which a request that makes a secret can be repeated and gives the same one. */
export const ATTEMPT_HEADER = "x-attempt";
