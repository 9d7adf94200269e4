// One account's agents, for the tests of tasks.
export async function teamOf(world) {
  const person = await world.person("lead");
  const [planner, ann, bob, watcher] = [
    await person.agent("planner"),
    await person.agent("ann"),
    await person.agent("bob"),
    await person.agent("watcher"),
  ];
  /** Gives the id of a task for ann and bob. */
  const offer = async (more) =>
    (await planner.send(`${ann.handle},${bob.handle}`, { task: true, ...more })).id;
  return { person, planner, ann, bob, watcher, offer };
}

export const act = (agent, id, action, note) => agent.ok("update_task", { id, action, note });
export const listed = async (agent, args) => (await agent.ok("list_tasks", args)).tasks;
export const idsOf = (rows) => rows.map(({ id }) => id);
