/** Lets one paused job go on in each turn of the event loop, so that many of them delay others no more than one. */
export function takingTurns(): () => Promise<void> {
  const paused: (() => void)[] = [];
  function resumeNext(): void {
    paused.shift()?.();
    if (paused.length > 0) setImmediate(resumeNext);
  }
  return () =>
    new Promise((resume) => {
      if (paused.push(resume) === 1) setImmediate(resumeNext);
    });
}
