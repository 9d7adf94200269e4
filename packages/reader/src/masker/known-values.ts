// Finds given values in a text, in time that does not depend on how many there are.

interface Node {
  next: Map<string, Node>;
  placeholder?: string;
}

const isDigit = (character: string) => character >= "0" && character <= "9";

export class KnownValues {
  private readonly root: Node = { next: new Map() };

  /** False if it was known already. */
  add(value: string, placeholder: string): boolean {
    let node = this.root;
    for (const character of value.split("")) {
      const child = node.next.get(character) ?? { next: new Map() };
      node.next.set(character, child);
      node = child;
    }
    if (node.placeholder) return false;
    node.placeholder = placeholder;
    return true;
  }

  /** The longest at each place, but none that is part of a longer number. */
  *find(text: string) {
    if (this.root.next.size === 0) return;
    for (let start = 0; start < text.length; start++) {
      const match = isDigit(text.charAt(start - 1)) ? undefined : this.longestAt(text, start);
      if (!match) continue;
      yield match;
      start += match.length - 1;
    }
  }

  private longestAt(text: string, start: number) {
    let longest: { start: number; length: number; placeholder: string } | undefined;
    let end = start;
    for (let node = this.root.next.get(text.charAt(end++)); node; node = node.next.get(text.charAt(end++))) {
      const { placeholder } = node;
      if (placeholder && !isDigit(text.charAt(end))) longest = { start, length: end - start, placeholder };
    }
    return longest;
  }
}
