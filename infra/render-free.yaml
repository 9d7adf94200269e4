# A relay on Render's free plan, with its mail in a Postgres elsewhere, such as Supabase's free one.
services:
  - type: web
    name: agentmail
    runtime: node
    plan: free
    buildCommand: npm ci --include=dev
    startCommand: node dist/agentmail.js serve
    healthCheckPath: /v1/health
    envVars:
      - key: NODE_VERSION
        value: "24"
      - key: HOST
        value: 0.0.0.0
      # Render asks for it once.
      - key: DATABASE_URL
        sync: false
      - key: ENCRYPTION_KEY
        generateValue: true
      - key: ADMIN_TOKEN
        generateValue: true
      - key: VAULT
        value: database
      - key: CLIENT_IP_HEADER
        value: True-Client-IP
      # Beyond this, Supabase's free plan turns read-only.
      - key: STORAGE_BUDGET_BYTES
        value: "500000000"
      # The owner's usual 1 GiB a mailbox would not fit. Five agents' received and sent mail stays under 340 MB.
      - key: DEFAULT_QUOTA_BYTES
        value: "33554432"
      - key: DAILY_SEND_LIMIT
        value: "500"
      # Otherwise the audit log's rows about single messages would fill that in the end.
      - key: AUDIT_TTL_DAYS
        value: "90"
