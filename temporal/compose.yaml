# A small fleet on one host: Temporal on PostgreSQL, its UI, an S3 server and workers. See docs/fleet.md.
# Temporal and its UI have no authentication here, so every port is bound to loopback.
name: argus

x-temporal-database: &database
  POSTGRES_SEEDS: postgres
  POSTGRES_USER: temporal
  POSTGRES_PWD: ${POSTGRES_PASSWORD:?choose a password}

x-store-keys: &keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?choose a key id for the store}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?choose a secret for the store}

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    # On its first start the image runs a temporary server, which answers on the socket but not over TCP.
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal], interval: 2s, retries: 30}

  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    depends_on: {postgres: {condition: service_healthy}}
    environment:
      <<: *database
      DB: postgres12
      DB_PORT: 5432
      DEFAULT_NAMESPACE_RETENTION: 720h
      SKIP_ADD_CUSTOM_SEARCH_ATTRIBUTES: "true"  # they are for Temporal's own tests
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/argus.yaml
    configs: [{source: temporal, target: /etc/temporal/argus.yaml}]
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, default, --address, "temporal:7233"]
      interval: 3s
      retries: 60

  ui:
    image: temporalio/ui:2.42.1
    restart: unless-stopped
    depends_on: {temporal: {condition: service_healthy}}
    environment: {TEMPORAL_ADDRESS: "temporal:7233"}
    ports: ["127.0.0.1:8233:8080"]

  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -s3, -dir=/data, -master.telemetry=false, -master.volumeSizeLimitMB=1024, -volume.max=0]
    environment: *keys
    volumes: [store:/data]
    ports: ["127.0.0.1:8333:8333"]

  bucket:
    image: chrislusf/seaweedfs:4.18
    depends_on: [store]
    entrypoint: [sh, -c, "echo 's3.bucket.create -name argus' | weed shell -master=store:9333"]

  worker:
    build: {context: .., dockerfile: temporal/Dockerfile}
    restart: unless-stopped
    deploy: {replicas: 2}
    depends_on:
      temporal: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}
    stop_grace_period: 30s
    # Bubblewrap makes namespaces and mounts /proc, which Docker's default profiles forbid.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    volumes: [/var/lib/argus]
    environment:
      <<: *keys
      TEMPORAL_ADDRESS: temporal:7233
      ARGUS_STORE: s3://argus
      AWS_ENDPOINT_URL: http://store:8333
      AWS_DEFAULT_REGION: us-east-1
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:

configs:
  temporal:
    content: |
      history.transferProcessorMaxPollRPS: [{value: 1000}]
      system.enableActivityEagerExecution: [{value: true}]
      frontend.enableServerVersionCheck: [{value: false}]

volumes:
  postgres:
  store:
