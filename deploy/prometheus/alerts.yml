# docs/operations.md says what to do about each alert.
groups:
  - name: misheard-accuracy
    rules:
      # Needs no transcripts. The second arm keeps it firing once a fall is a day old.
      - alert: MisheardAccuracyFell
        expr: |
          (
            100 * (source:misheard_estimated_wcr:ratio_rate1d - source:misheard_estimated_wcr:ratio_rate30m) > 5
            or
            100 * (max by (source) (misheard_development_wcr_ratio) - source:misheard_estimated_wcr:ratio_rate30m) > 10
          )
          and source:misheard_estimated_words:increase30m >= 2000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Estimated accuracy fell on {{ $labels.source }}"
          description: "Estimated WCR over 30 minutes is {{ printf `%.0f` $value }} points below the last day's or the development set's."

      # The loss must hold for the whole source. An instance must also have diagnosed it, since only
      # instances know whether a few speakers would explain it.
      - alert: MisheardAcousticMismatch
        expr: |
          100 * sum by (source) (source_cause:misheard_wcr_loss:ratio{cause="acoustic"}) > 5
          and sum by (source) (misheard_diagnosis{state=~"acoustic_mismatch|both"}) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "The audio on {{ $labels.source }} differs from the development set's"
          description: "Observed WCR is {{ printf `%.0f` $value }} points below predicted."

      - alert: MisheardHarderLanguage
        expr: |
          100 * sum by (source) (source_cause:misheard_wcr_loss:ratio{cause="language"}) > 2
          and sum by (source) (misheard_diagnosis{state=~"harder_language|both"}) > 0
        for: 1m
        labels:
          severity: info
        annotations:
          summary: "People say harder things on {{ $labels.source }}"
          description: "Predicted WCR is {{ printf `%.0f` $value }} points below the development set's."

  - name: misheard-service
    rules:
      - alert: MisheardSourceSilent
        expr: |
          sum by (source) (increase(misheard_utterances_total[15m])) == 0
          and sum by (source) (increase(misheard_utterances_total[1d])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.source }} has gone silent"
          description: "It sent utterances in the last day, but no instance has had one for 20 minutes."

      # Partial words give way to newer ones in any burst, so they do not count.
      - alert: MisheardOverloaded
        expr: |
          sum by (instance) (rate(misheard_shed_total{what!="partials"}[2m])) > 0
          or sum by (instance) (min_over_time(misheard_backlog_messages[2m])) > 500
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot keep up"
          description: "It has left out evidence, or had a long backlog, for 5 minutes."

      - alert: MisheardDown
        expr: up{job="misheard"} == 0 or absent(up{job="misheard"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Misheard is down"
          description: "Prometheus cannot scrape {{ or $labels.instance \"any instance\" }}. Messages queue at the broker, up to its limit."

      - alert: MisheardBrokerUnreachable
        expr: misheard_broker_connected == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is not connected to the broker"
          description: "No words are being tagged. Its log names the cause."

      - alert: MisheardStoreFailing
        expr: misheard_store_writable == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot write its state"
          description: "It has stopped acknowledging messages. The disk is probably full."

      - alert: MisheardPublicationsRefused
        expr: increase(misheard_refused_publications_total[10m]) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The broker refuses results from {{ $labels.instance }}"
          description: "Check the broker's ACL for the daemon's user."

      - alert: MisheardReloadRefused
        expr: increase(misheard_reloads_total{outcome="refused"}[1h]) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} refused a new bundle"
          description: "The old bundle still serves, but a restart would fail."

      - alert: MisheardMessagesRejected
        expr: |
          sum by (source) (rate(misheard_rejected_messages_total[10m]))
          > 0.01 * (source:misheard_utterances:rate5m or 0 * sum by (source) (misheard_rejected_messages_total))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Messages from {{ or $labels.source \"an unknown source\" }} are being rejected"
          description: "More than one for every 100 utterances. The topics under misheard/error say why."
