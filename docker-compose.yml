# A production site. docs/reference/operating.md says what to put in .env and in certificates/.
name: orchive

x-orchive: &orchive
  build: .
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgres://orchive:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/orchive
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    ORCHIVE_URL: ${ORCHIVE_URL:?set it in .env}
    ORCHIVE_PROXIES: ${ORCHIVE_PROXIES:-1}
    EMAIL_URL: ${EMAIL_URL:-}
    ORCHIVE_MAIL_FROM: ${ORCHIVE_MAIL_FROM:-}
    ORCHIVE_SECRET_KEY: ${ORCHIVE_SECRET_KEY:-}
    ORCHIVE_ENCOUNTER_GAP_MINUTES: ${ORCHIVE_ENCOUNTER_GAP_MINUTES:-}
    ORCHIVE_TILE_CACHE_MB: ${ORCHIVE_TILE_CACHE_MB:-}
    ORCHIVE_DERIVED_MB: ${ORCHIVE_DERIVED_MB:-}
    ORCHIVE_BUCKET_CACHE_MB: ${ORCHIVE_BUCKET_CACHE_MB:-}
    AWS_ENDPOINT_URL: ${AWS_ENDPOINT_URL:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
    AWS_SESSION_TOKEN: ${AWS_SESSION_TOKEN:-}
    AWS_REQUEST_PAYER: ${AWS_REQUEST_PAYER:-}
    AWS_DEFAULT_REGION: ${AWS_DEFAULT_REGION:-us-east-1}
    ORCHIVE_REQUESTS_PER_MINUTE: ${ORCHIVE_REQUESTS_PER_MINUTE:-}
    ORCHIVE_LOG_LEVEL: ${ORCHIVE_LOG_LEVEL:-}
  volumes:
    - home:/data
    - ${ORCHIVE_ARCHIVE:?set it in .env}:/archive:ro
    - ${ORCHIVE_BACKUPS:-./backups}:/backups
  # So that a backup, an export or a release lands on the host, and outlives the volumes.
  working_dir: /backups
  depends_on:
    prepare: { condition: service_completed_successfully }

services:
  postgres:
    image: postgres:17
    # Each web thread keeps a connection, and Docker's 64 MB of shared memory is too little for parallel queries.
    command: [postgres, -c, max_connections=200]
    shm_size: 512mb
    restart: unless-stopped
    environment:
      POSTGRES_USER: orchive
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, orchive]
      interval: 5s
      retries: 20

  # It keeps nothing on disk: the job table in PostgreSQL is the truth.
  redis:
    image: redis:7
    restart: unless-stopped
    user: redis
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s

  prepare:
    <<: *orchive
    restart: "no"
    command: [orchive, prepare]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  web:
    <<: *orchive
    command: [orchive, serve, --no-workers, --host, 0.0.0.0, --port, "8000"]
    deploy: { replicas: 3 }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  interactive-worker:
    <<: *orchive
    command: [orchive, worker, interactive]
    healthcheck:
      test: [CMD, orchive, check_worker, interactive]
      interval: 60s
      start_period: 60s

  bulk-worker:
    <<: *orchive
    command: [orchive, worker, bulk]
    healthcheck:
      test: [CMD, orchive, check_worker, bulk]
      interval: 60s
      start_period: 60s

  proxy:
    image: nginxinc/nginx-unprivileged:1.28
    restart: unless-stopped
    ports: ["443:8443", "80:8080"]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./certificates:/certificates:ro
    depends_on:
      web: { condition: service_healthy, restart: true }
    healthcheck:
      test: [CMD, curl, --fail, --silent, --insecure, "https://127.0.0.1:8443/healthz"]
      interval: 30s

volumes:
  database:
  home:
