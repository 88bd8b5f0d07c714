# docker compose up                        NATS, streamd and a simulated rig: http://localhost:8080
# docker compose --profile monitoring up   and Prometheus (9090) and Grafana (3000; log in as admin, password admin)
# docker compose --profile cluster up      and three NATS nodes with two instances (8081, 8082)
#
# Ports are published on loopback only. Before widening them, set STREAMD_TOKEN (a word that
# starts with a letter) and GRAFANA_PASSWORD, and add logins to configs/compose/streamd.yaml.

x-token: &token ${STREAMD_TOKEN:-loopback-only}

x-nats: &nats
  image: nats:2.15
  restart: unless-stopped

x-nats-environment: &nats-environment
  NATS_LISTEN: '"0.0.0.0:4222"'
  NATS_STORE: /data
  NATS_TOKEN: *token

x-node-environment: &node-environment
  <<: *nats-environment
  NATS_CLUSTER_LISTEN: '"0.0.0.0:6222"'
  NATS_ROUTE_1: nats://route:${STREAMD_TOKEN:-loopback-only}@nats-1:6222
  NATS_ROUTE_2: nats://route:${STREAMD_TOKEN:-loopback-only}@nats-2:6222
  NATS_ROUTE_3: nats://route:${STREAMD_TOKEN:-loopback-only}@nats-3:6222

x-node: &node
  <<: *nats
  profiles: [cluster]
  command: [--config, /etc/nats/cluster.conf]

x-streamd: &streamd
  build: .
  restart: unless-stopped

x-serve: &serve
  <<: *streamd
  command: [serve, --config, /etc/streamd/streamd.yaml]
  volumes: ["./configs/compose:/etc/streamd:ro"]

x-single-login: &single-login
  STREAMD_NATS: nats://nats:4222
  STREAMD_TOKEN: *token

x-cluster-login: &cluster-login
  STREAMD_NATS: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
  STREAMD_TOKEN: *token

# Each restart plays the simulated recording again, as a new run.
x-rig: &rig
  <<: *streamd
  command: [replay, lab, /data/simulated.srec, --rig, simulated]
  volumes: ["recording:/data:ro"]
  depends_on:
    simulate: {condition: service_completed_successfully}

services:
  nats:
    <<: *nats
    command: [--config, /etc/nats/single.conf]
    environment: *nats-environment
    volumes: ["./configs/nats:/etc/nats:ro", "nats:/data"]
    ports: ["127.0.0.1:4222:4222"]

  streamd:
    <<: *serve
    environment: *single-login
    ports: ["127.0.0.1:8080:8080"]
    depends_on: [nats]

  simulate:
    build: .
    command: [simulate, lab, --out, /data/simulated.srec, --force, --cycles, "4"]
    volumes: ["recording:/data"]

  rig:
    <<: *rig
    environment: *single-login

  prometheus:
    image: prom/prometheus:v3.13.5
    profiles: [monitoring]
    volumes: ["./configs/prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.4.2
    profiles: [monitoring]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-admin}
    volumes:
      - ./configs/grafana/datasource.yaml:/etc/grafana/provisioning/datasources/streamd.yaml:ro
      - ./configs/grafana/provider.yaml:/etc/grafana/provisioning/dashboards/streamd.yaml:ro
      - ./configs/grafana/streamd.json:/var/lib/grafana/dashboards/streamd.json:ro
    ports: ["127.0.0.1:3000:3000"]

  nats-1:
    <<: *node
    environment: {<<: *node-environment, NATS_NAME: nats-1}
    volumes: ["./configs/nats:/etc/nats:ro", "nats-1:/data"]
    ports: ["127.0.0.1:4223:4222"]

  nats-2:
    <<: *node
    environment: {<<: *node-environment, NATS_NAME: nats-2}
    volumes: ["./configs/nats:/etc/nats:ro", "nats-2:/data"]
    ports: ["127.0.0.1:4224:4222"]

  nats-3:
    <<: *node
    environment: {<<: *node-environment, NATS_NAME: nats-3}
    volumes: ["./configs/nats:/etc/nats:ro", "nats-3:/data"]
    ports: ["127.0.0.1:4225:4222"]

  streamd-a:
    <<: *serve
    profiles: [cluster]
    environment: {<<: *cluster-login, STREAMD_INSTANCE: a}
    ports: ["127.0.0.1:8081:8080"]

  streamd-b:
    <<: *serve
    profiles: [cluster]
    environment: {<<: *cluster-login, STREAMD_INSTANCE: b}
    ports: ["127.0.0.1:8082:8080"]

  cluster-rig:
    <<: *rig
    profiles: [cluster]
    environment: *cluster-login

volumes:
  nats:
  nats-1:
  nats-2:
  nats-3:
  recording:
