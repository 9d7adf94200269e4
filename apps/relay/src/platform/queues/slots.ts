/** Caps how many of one kind of call each agent has open in this process. */
export class Slots {
  private readonly taken = new Map<string, Set<{ lapsesAt: number }>>();
  private readonly perAgent: number;

  constructor(perAgent: number) {
    this.perAgent = perAgent;
  }

  /** Returns the way to give it back, or null if none is free. It lapses, as Workers may drop a request unfinished. */
  take(handle: string, longestMs: number): (() => void) | null {
    const now = performance.now();
    const slots = this.taken.get(handle) ?? new Set();
    for (const slot of slots) if (slot.lapsesAt < now) slots.delete(slot);
    if (slots.size >= this.perAgent) return null;
    const slot = { lapsesAt: now + longestMs };
    this.taken.set(handle, slots.add(slot));
    return () => {
      if (slots.delete(slot) && slots.size === 0) this.taken.delete(handle);
    };
  }

  get size(): number {
    return [...this.taken.values()].reduce((sum, slots) => sum + slots.size, 0);
  }
}
