# The daemon, its broker, and monitoring. Put the passwords in deploy/.env, as docs/operations.md
# shows. Every port is published on loopback only.
name: misheard

services:
  misheard:
    image: misheard:0.1.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    depends_on: [mosquitto]
    environment:
      MISHEARD_BROKER: mqtt://mosquitto:1883
      MISHEARD_USERNAME: misheard
      MISHEARD_PASSWORD: ${DAEMON_PASSWORD:?set it in deploy/.env}
      MISHEARD_INSTANCE: compose
      # Such as /bundles/ivr, for deploy/bundles/ivr. Unset, the starter model serves.
      MISHEARD_BUNDLE:
    volumes:
      - state:/var/lib/misheard
      - ./bundles:/bundles:ro
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 2g

  mosquitto:
    image: eclipse-mosquitto:2.0
    restart: unless-stopped
    entrypoint: [sh, /deploy/start-in-container.sh]
    environment:
      USERS: >-
        misheard:${DAEMON_PASSWORD:?set it in deploy/.env}
        ${BROKER_USERS:?set it in deploy/.env}
    volumes:
      - ./mosquitto:/deploy:ro
      - mosquitto:/var/lib/mosquitto
    ports: ["127.0.0.1:1883:1883"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    volumes:
      - ./alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/misheard.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/misheard.json:/etc/grafana/dashboards/misheard.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

volumes:
  state:
  mosquitto:
  prometheus:
  alertmanager:
  grafana:
