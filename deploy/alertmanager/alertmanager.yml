route:
  receiver: webhook
  group_by: [alertname, source]
  group_wait: 30s
  repeat_interval: 12h

receivers:
  - name: webhook
    webhook_configs:
      # Replace with your own endpoint, or with any other kind of receiver.
      - url: http://127.0.0.1:5001/

inhibit_rules:
  # A daemon that hears nothing makes every source look silent.
  - source_matchers: ['alertname =~ "MisheardDown|MisheardBrokerUnreachable|MisheardStoreFailing"']
    target_matchers: ['alertname = "MisheardSourceSilent"']
