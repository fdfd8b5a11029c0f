# For `promtool test rules`. Where a source has two instances, they are a and b.
rule_files:
  - ../../deploy/prometheus/recording.yml
  - ../../deploy/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - name: accuracy fell, though neither instance alone has enough words
    interval: 1m
    input_series:
      - {series: 'misheard_estimated_words_total{source="ivr",instance="a",outcome="correct"}', values: "0+45x180 8135+35x59"}
      - {series: 'misheard_estimated_words_total{source="ivr",instance="a",outcome="deleted"}', values: "0+5x180 915+15x59"}
      - {series: 'misheard_estimated_words_total{source="ivr",instance="b",outcome="correct"}', values: "0+45x180 8135+35x59"}
      - {series: 'misheard_estimated_words_total{source="ivr",instance="b",outcome="substituted"}', values: "0+5x180 915+15x59"}
      - {series: 'misheard_estimated_words_total{source="ivr",instance="b",outcome="inserted"}', values: "0+100x240"}
      - {series: 'misheard_estimated_words_total{source="few",instance="a",outcome="correct"}', values: "0+9x180 1620x59"}
      - {series: 'misheard_estimated_words_total{source="few",instance="a",outcome="deleted"}', values: "0+1x180 190+10x59"}
    alert_rule_test:
      - {eval_time: 180m, alertname: MisheardAccuracyFell}
      - {eval_time: 195m, alertname: MisheardAccuracyFell} # pending
      - eval_time: 240m
        alertname: MisheardAccuracyFell
        exp_alerts:
          - exp_labels: {source: ivr, severity: warning}
            exp_annotations:
              summary: Estimated accuracy fell on ivr
              description: Estimated WCR over 30 minutes is 15 points below the last day's or the development set's.

  - name: accuracy has always been far below the development set's
    interval: 1m
    input_series:
      - {series: 'misheard_estimated_words_total{source="ivr",outcome="correct"}', values: "0+60x60"}
      - {series: 'misheard_estimated_words_total{source="ivr",outcome="deleted"}', values: "0+40x60"}
      - {series: 'misheard_development_wcr_ratio{source="ivr"}', values: "0.65x40 0.8x20"}
    promql_expr_test:
      - {eval_time: 40m, expr: 'ALERTS{alertname="MisheardAccuracyFell"}'}
      - {eval_time: 60m, expr: &firing 'count by (alertname) (ALERTS{alertstate="firing",alertname!="MisheardDown"})', exp_samples: [{labels: '{alertname="MisheardAccuracyFell"}', value: 1}]}

  - name: acoustic mismatch needs both the pooled loss and a diagnosis
    interval: 1m
    input_series:
      - {series: 'misheard_window_words{source="ivr",instance="a",sample="audit"}', values: "1000x30"}
      - {series: 'misheard_window_words{source="ivr",instance="a",sample="all"}', values: "5000x30"}
      - {series: 'misheard_window_words{source="ivr",instance="b",sample="audit"}', values: "4000x30"}
      - {series: 'misheard_wcr_loss_ratio{source="ivr",instance="a",cause="acoustic"}', values: "0.2x30"}
      - {series: 'misheard_wcr_loss_ratio{source="ivr",instance="b",cause="acoustic"}', values: "0x9 0.1x20"}
      - {series: 'misheard_diagnosis{source="ivr",instance="a",state="acoustic_mismatch"}', values: "1x19 0x10"}
    alert_rule_test:
      - {eval_time: 9m, alertname: MisheardAcousticMismatch}
      - eval_time: 15m
        alertname: MisheardAcousticMismatch
        exp_alerts:
          - exp_labels: {source: ivr, severity: warning}
            exp_annotations:
              summary: The audio on ivr differs from the development set's
              description: Observed WCR is 12 points below predicted.
      - {eval_time: 15m, alertname: MisheardHarderLanguage}
      - {eval_time: 25m, alertname: MisheardAcousticMismatch}

  - name: harder language
    interval: 1m
    input_series:
      - {series: 'misheard_window_words{source="ivr",sample="audit"}', values: "1000x20"}
      - {series: 'misheard_wcr_loss_ratio{source="ivr",cause="language"}', values: "0.04x20"}
      - {series: 'misheard_diagnosis{source="ivr",state="both"}', values: "0x9 1x10"}
    alert_rule_test:
      - {eval_time: 9m, alertname: MisheardHarderLanguage}
      - {eval_time: 10m, alertname: MisheardHarderLanguage} # pending
      - eval_time: 15m
        alertname: MisheardHarderLanguage
        exp_alerts:
          - exp_labels: {source: ivr, severity: info}
            exp_annotations:
              summary: People say harder things on ivr
              description: Predicted WCR is 4 points below the development set's.

  - name: a source is silent only when no instance hears it, and one did
    interval: 1m
    input_series:
      - {series: 'misheard_utterances_total{source="ivr",instance="a"}', values: "0+10x5 50x65"}
      - {series: 'misheard_utterances_total{source="ivr",instance="b"}', values: "0+10x40 400x30"}
      - {series: 'misheard_utterances_total{source="retired",instance="a"}', values: "900x70"}
    alert_rule_test:
      - {eval_time: 40m, alertname: MisheardSourceSilent}
      - {eval_time: 57m, alertname: MisheardSourceSilent} # pending
      - eval_time: 65m
        alertname: MisheardSourceSilent
        exp_alerts:
          - exp_labels: {source: ivr, severity: warning}
            exp_annotations:
              summary: ivr has gone silent
              description: It sent utterances in the last day, but no instance has had one for 20 minutes.

  - name: overload is shed evidence or a lasting backlog, not shed partials or a burst
    interval: 1m
    input_series:
      - {series: 'misheard_shed_total{source="ivr",instance="a",what="partials"}', values: "0+50x30"}
      - {series: 'misheard_shed_total{source="ivr",instance="a",what="phones"}', values: "0x10 5+5x19"}
      - {series: 'misheard_backlog_messages{instance="b"}', values: "0 900 0x17 900x10"}
    promql_expr_test:
      - {eval_time: 13m, expr: *firing}
      - {eval_time: 20m, expr: *firing, exp_samples: [{labels: '{alertname="MisheardOverloaded"}', value: 1}]}
      - {eval_time: 30m, expr: *firing, exp_samples: [{labels: '{alertname="MisheardOverloaded"}', value: 2}]}

  - name: down, and gone from service discovery
    interval: 1m
    input_series:
      - {series: 'up{job="misheard",instance="a"}', values: "1x4 0x5 stale"}
    alert_rule_test:
      - {eval_time: 4m, alertname: MisheardDown}
      - {eval_time: 6m, alertname: MisheardDown} # pending
      - eval_time: 8m
        alertname: MisheardDown
        exp_alerts:
          - exp_labels: {job: misheard, instance: a, severity: critical}
            exp_annotations:
              summary: Misheard is down
              description: Prometheus cannot scrape a. Messages queue at the broker, up to its limit.
      - eval_time: 15m
        alertname: MisheardDown
        exp_alerts:
          - exp_labels: {job: misheard, severity: critical}
            exp_annotations:
              summary: Misheard is down
              description: Prometheus cannot scrape any instance. Messages queue at the broker, up to its limit.

  - name: trouble inside an instance
    interval: 1m
    input_series:
      - {series: 'misheard_broker_connected{instance="a"}', values: "1 0 1x7 0x10"}
      - {series: 'misheard_store_writable{instance="a"}', values: "1x9 0x10"}
      - {series: 'misheard_refused_publications_total{instance="a"}', values: "0x9 1x10"}
      - {series: 'misheard_reloads_total{instance="a",outcome="ok"}', values: "0+1x20"}
      - {series: 'misheard_reloads_total{instance="a",outcome="refused"}', values: "0x9 1x10"}
    promql_expr_test:
      - {eval_time: 1m, expr: *firing}
      - {eval_time: 10m, expr: *firing} # pending
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="MisheardBrokerUnreachable"}', value: 1}
          - {labels: '{alertname="MisheardStoreFailing"}', value: 1}
          - {labels: '{alertname="MisheardPublicationsRefused"}', value: 1}
          - {labels: '{alertname="MisheardReloadRefused"}', value: 1}

  - name: rejections count against a source's traffic, or against none
    interval: 1m
    input_series:
      - {series: 'misheard_utterances_total{source="ivr"}', values: "0+1000x60"}
      - {series: 'misheard_rejected_messages_total{source="ivr",reason="invalid"}', values: "0+1x30 130+100x29"}
      - {series: 'misheard_rejected_messages_total{reason="invalid"}', values: "0x30 1+1x29"}
    promql_expr_test:
      - {eval_time: 30m, expr: *firing}
      - {eval_time: 60m, expr: *firing, exp_samples: [{labels: '{alertname="MisheardMessagesRejected"}', value: 2}]}

  - name: pooled WCR weighs instances by their words, and skips one that lacks a kind
    interval: 1m
    input_series:
      - {series: 'misheard_window_words{source="ivr",instance="a",sample="audit"}', values: "1000"}
      - {series: 'misheard_window_words{source="ivr",instance="b",sample="audit"}', values: "3000"}
      - {series: 'misheard_wcr_ratio{source="ivr",instance="a",sample="audit",kind="observed"}', values: "0"}
      - {series: 'misheard_wcr_ratio{source="ivr",instance="b",sample="audit",kind="observed"}', values: "1"}
      - {series: 'misheard_wcr_ratio{source="ivr",instance="b",sample="audit",kind="predicted"}', values: "0.5"}
    promql_expr_test:
      - eval_time: 0m
        expr: sum by (kind) (source_sample_kind:misheard_wcr:ratio)
        exp_samples:
          - {labels: '{kind="observed"}', value: 0.75}
          - {labels: '{kind="predicted"}', value: 0.5}
group_eval_order: [misheard-totals, misheard-windows, misheard-accuracy, misheard-service]
