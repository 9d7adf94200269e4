// What every screen is built from.
export * from "./button.tsx";
export * from "./choices.tsx";
export * from "./confirm-handle.tsx";
export * from "./copy.tsx";
export * from "./dialog.tsx";
export * from "./download.ts";
export * from "./form.tsx";
export * from "./format.ts";
export * from "./lists.tsx";
export * from "./page.tsx";
export * from "./progress.tsx";
export * from "./states.tsx";
export * from "./time.tsx";
export * from "./use-debounced.ts";
