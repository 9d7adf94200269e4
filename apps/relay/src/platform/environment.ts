// Reading one setting, and refusing it.

export type Environment = Readonly<Record<string, string | undefined>>;

/** The relay cannot start. The message is one sentence for the operator, and holds no secret. */
export class StartupError extends Error {
  override readonly name = "StartupError";
}

/** Hosting dashboards leave blanks and stray spaces, so an empty value is an absent one. */
export function settingOf(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

export function refuse(name: string, expectation: string, value?: string): never {
  throw new StartupError(
    `${name} must be ${expectation}${value ? `, but it is ${JSON.stringify(value)}` : ""}.`,
  );
}

export function wholeNumber(env: Environment, name: string, byDefault: number, min: number, max = 2 ** 48) {
  const text = settingOf(env, name);
  if (text === undefined) return byDefault;
  const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (value >= min && value <= max) return value;
  return refuse(
    name,
    `a whole number ${max === 2 ** 48 ? `of ${min} or more` : `from ${min} to ${max}`}`,
    text,
  );
}

/** The first choice is the default. */
export function oneOf<const Choice extends string>(
  env: Environment,
  name: string,
  choices: readonly [Choice, ...Choice[]],
): Choice {
  const text = settingOf(env, name) ?? choices[0];
  const choice = choices.find((candidate) => candidate === text);
  return choice ?? refuse(name, choices.map((candidate) => `"${candidate}"`).join(" or "), text);
}
