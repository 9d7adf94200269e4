/** The pause before a retry: `first` while `retries` is 0, and then twice as long each time, up to `longest`. */
export const backOff = (retries: number, first: number, longest = Number.POSITIVE_INFINITY) =>
  Math.min(first * 2 ** retries, longest);
