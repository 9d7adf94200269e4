# A relay and its Postgres on Render. For a set-up that costs nothing, see infra/render-free.yaml.
services:
  - type: web
    name: agentmail
    runtime: node
    plan: starter
    buildCommand: npm ci --include=dev
    startCommand: node dist/agentmail.js serve
    healthCheckPath: /v1/health
    envVars:
      - key: NODE_VERSION
        value: "24"
      - key: HOST
        value: 0.0.0.0
      - key: DATABASE_URL
        fromDatabase:
          name: agentmail-db
          property: connectionString
      - key: ENCRYPTION_KEY
        generateValue: true
      - key: ADMIN_TOKEN
        generateValue: true
      # The old relay and the new one overlap during a deploy.
      - key: VAULT
        value: database
      - key: CLIENT_IP_HEADER
        value: True-Client-IP
      - key: STORAGE_BUDGET_BYTES
        value: "1000000000"
      # The owner's usual 1 GiB a mailbox would not fit on this disk.
      - key: DEFAULT_QUOTA_BYTES
        value: "67108864"

databases:
  - name: agentmail-db
    plan: basic-256mb
    diskSizeGB: 1
    # Only Render's private network reaches it.
    ipAllowList: []
