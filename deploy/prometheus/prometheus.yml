global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - recording.yml
  - alerts.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  # The rules expect this job name. List every instance.
  - job_name: misheard
    static_configs:
      - targets: ["misheard:21950"]
