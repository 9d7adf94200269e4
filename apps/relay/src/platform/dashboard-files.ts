export interface DashboardFile {
  type: string;
  body: Uint8Array<ArrayBuffer>;
  gzipped?: Uint8Array<ArrayBuffer>;
}

/** The built dashboard, by path without the first slash. */
export type DashboardFiles = (path: string) => Promise<DashboardFile | undefined>;
