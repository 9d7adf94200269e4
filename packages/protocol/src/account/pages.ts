/** The dashboard's pages, by the first part of their path. A link's token follows a `#`, which no server sees. */
export const DASHBOARD_PAGES = [
  "",
  "agents",
  "new",
  "inbox",
  "team",
  "approvals",
  "bridges",
  "directory",
  "activity",
  "settings",
  "relay",
  "confirm",
  "link",
  "join",
  "recover",
] as const;
