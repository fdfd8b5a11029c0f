apiVersion: 1
providers:
  - name: misheard
    type: file
    options:
      path: /etc/grafana/dashboards
