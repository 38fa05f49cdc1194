# See docs/staff/deployment.md. POSTGRES_PASSWORD and ARENA_ADMIN_TOKEN must be set, in .env or the environment.
name: adx-arena

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # which rotates

x-arena: &arena
  <<: *confined
  build:
    context: .
    args:
      ARENA_PACKAGES: ${ARENA_PACKAGES:-}
  user: "10001"
  init: true
  # Workers unpack submissions here, compiled modules among them. It is memory, so it is bounded.
  tmpfs: ["/tmp:exec,size=${ARENA_TMP_SIZE:-2g}"]

x-health: &health
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 30s

services:
  database:
    <<: *confined
    image: postgres:17
    user: postgres
    command: [postgres, -c, wal_recycle=off]  # a recycled log file would keep what was erased
    environment:
      POSTGRES_USER: arena
      POSTGRES_DB: arena
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    tmpfs: ["/tmp", "/var/run/postgresql:mode=1777"]
    networks: [store]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, arena]
      interval: 5s

  server:
    <<: *arena
    command: [arena, serve, --host, 0.0.0.0, --port, "8000", --data, /data]
    environment:
      ARENA_DATABASE_URL: postgresql://arena@database:5432/arena
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env} # not in the URL, where some characters would need escaping
      ARENA_ADMIN_TOKEN: ${ARENA_ADMIN_TOKEN:?set it in .env}
      ARENA_PUBLIC_URL: ${ARENA_PUBLIC_URL:-}
      ARENA_INSTALL: ${ARENA_INSTALL:-}
      ARENA_SMTP_HOST: ${ARENA_SMTP_HOST:-}
      ARENA_SMTP_PORT: ${ARENA_SMTP_PORT:-}
      ARENA_SMTP_SECURITY: ${ARENA_SMTP_SECURITY:-}
      ARENA_SMTP_USER: ${ARENA_SMTP_USER:-}
      ARENA_SMTP_PASSWORD: ${ARENA_SMTP_PASSWORD:-}
      ARENA_SMTP_FROM: ${ARENA_SMTP_FROM:-}
      ARENA_INVITE_HOURS: ${ARENA_INVITE_HOURS:-}
      ARENA_OIDC_ISSUER: ${ARENA_OIDC_ISSUER:-}
      ARENA_OIDC_CLIENT_ID: ${ARENA_OIDC_CLIENT_ID:-}
      ARENA_OIDC_CLIENT_SECRET: ${ARENA_OIDC_CLIENT_SECRET:-}
      ARENA_OIDC_CLIENT_AUTH: ${ARENA_OIDC_CLIENT_AUTH:-}
      ARENA_OIDC_DOMAIN: ${ARENA_OIDC_DOMAIN:-}
      ARENA_OIDC_CLAIM: ${ARENA_OIDC_CLAIM:-}
      ARENA_LEASE_SECONDS: ${ARENA_LEASE_SECONDS:-}
      ARENA_WORKERS: ${ARENA_WORKERS:-}
      ARENA_UNSAFE_NO_SANDBOX: ${ARENA_UNSAFE_NO_SANDBOX:-}
      ARENA_GAMES: ${ARENA_GAMES:-}
      ARENA_LIBRARIES: ${ARENA_LIBRARIES:-}
      ARENA_PRELOAD: ${ARENA_PRELOAD:-}
      ARENA_MEMORY_MB: ${ARENA_MEMORY_MB:-}
      ARENA_SCHEDULER: ${ARENA_SCHEDULER:-} # tls://scheduler:8786 with the cluster profile
      ARENA_TLS: /tls
      # This machine's proxy arrives from the gateway. With "*" or a wide range, clients could name their own address.
      FORWARDED_ALLOW_IPS: ${ARENA_NETWORK:-172.16.238}.1,${FORWARDED_ALLOW_IPS:-127.0.0.1}
    ports: ["127.0.0.1:${ARENA_PORT:-8000}:8000"]
    volumes: ["data:/data", "tls:/tls:ro"]
    networks: [outside, store, cluster]
    stop_grace_period: 30s
    depends_on:
      database: { condition: service_healthy }
      certificates: { condition: service_completed_successfully, required: false }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]

  certificates:
    <<: *arena
    profiles: [cluster]
    restart: "no"
    command: [sh, -c, "test -f /tls/ca.pem || arena cluster certificates /tls"]
    volumes: ["tls:/tls"]
    network_mode: none

  scheduler:
    <<: *arena
    profiles: [cluster]
    command: [arena, cluster, scheduler, --host, 0.0.0.0, --port, "8786", --tls, /tls]
    volumes: ["tls:/tls:ro"]
    networks: [cluster]
    depends_on:
      certificates: { condition: service_completed_successfully }
    healthcheck:
      <<: *health
      test: [CMD, grep, -q, ":2252 00000000:0000 0A", /proc/net/tcp] # it listens on port 8786, which is 0x2252

  worker:
    <<: *arena
    profiles: [cluster]
    command: [arena, worker, "tls://scheduler:8786", --workers, "1", --tls, /tls]
    environment:
      ARENA_GAMES: ${ARENA_GAMES:-}
    volumes: ["tls:/tls:ro"]
    networks: [cluster]
    depends_on:
      scheduler: { condition: service_started }
    healthcheck:
      <<: *health
      test: [CMD, grep, -q, ":2252 01", /proc/net/tcp] # it is connected to that port

networks:
  outside:
    ipam: # fixed, so that the server knows the gateway
      config:
        - subnet: ${ARENA_NETWORK:-172.16.238}.0/28
          gateway: ${ARENA_NETWORK:-172.16.238}.1
  store: { internal: true }
  cluster: { internal: true }

volumes:
  database: {}
  data: {}
  tls: {}
