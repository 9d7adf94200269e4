export type Samples = Iterable<[suffix: string, value: number]>;

export function family(name: string, type: string, help: string, samples: Samples): string {
  const lines = Array.from(samples, ([suffix, value]) => `agentmail_${name}${suffix} ${value}\n`);
  return `# HELP agentmail_${name} ${help}\n# TYPE agentmail_${name} ${type}\n${lines.join("")}`;
}

export const gauge = (name: string, help: string, value: number) =>
  family(name, "gauge", help, [["", value]]);
