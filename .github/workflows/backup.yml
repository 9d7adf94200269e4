# Keeps 30 daily backups of a hosted Postgres as artifacts. It runs once the repository has the variable
# BACKUPS set to "on" and the secret DATABASE_URL. It needs no ENCRYPTION_KEY, and must not be given one.
name: Backup

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  backup:
    if: vars.BACKUPS == 'on'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci --include=dev
      - run: node dist/agentmail.js backup "agentmail-$(date -u +%F).backup"
        env:
          DATABASE_URL: ${{ secrets.DATABASE_URL }}
      - uses: actions/upload-artifact@v4
        # Of a damaged store, the step before saves what is left, and fails.
        if: ${{ !cancelled() }}
        with:
          name: backup
          path: "*.backup*"
          if-no-files-found: error
          compression-level: 0
          retention-days: 30
