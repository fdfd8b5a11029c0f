# Every series here is for a whole source, however many instances share its streams.
# A ratio with no words behind it is absent.
groups:
  - name: misheard-totals
    rules:
      - record: source:misheard_utterances:rate5m
        expr: sum by (source) (rate(misheard_utterances_total[5m]))

      - record: source:misheard_estimated_words:increase30m
        expr: sum by (source) (increase(misheard_estimated_words_total{outcome!="inserted"}[30m]))

      - record: source:misheard_estimated_wcr:ratio_rate30m
        expr: |
          sum by (source) (increase(misheard_estimated_words_total{outcome="correct"}[30m]))
          / (source:misheard_estimated_words:increase30m > 0)

      - record: source:misheard_estimated_wcr:ratio_rate1d
        expr: |
          sum by (source) (increase(misheard_estimated_words_total{outcome="correct"}[1d]))
          / (sum by (source) (increase(misheard_estimated_words_total{outcome!="inserted"}[1d])) > 0)

      # By the day on which the references came. The estimate has its own denominator.
      - record: source_sample_kind:misheard_reference_wcr:ratio_rate1d
        expr: |
          sum by (source, sample, kind) (increase(misheard_reference_correct_words_total{kind!="estimated"}[1d]))
          / on (source, sample) group_left ()
          (sum by (source, sample) (increase(misheard_reference_words_total[1d])) > 0)
          or
          sum by (source, sample, kind) (increase(misheard_reference_correct_words_total{kind="estimated"}[1d]))
          / on (source, sample) group_left ()
          (sum by (source, sample) (increase(misheard_reference_expected_words_total[1d])) > 0)

      - record: source:misheard_result_latency_seconds:p99_5m
        expr: |
          histogram_quantile(0.99, sum by (source, le) (rate(misheard_result_latency_seconds_bucket[5m]))) >= 0

  # The instances' running windows, pooled by their word counts. References may come days late and
  # in bursts, so a window of words says more about the audit than a window of time.
  # `x ^ 0` is 1 where x exists: an instance without a figure adds no words to its denominator.
  - name: misheard-windows
    rules:
      - record: source_sample_kind:misheard_wcr:ratio
        expr: |
          sum by (source, sample, kind) (misheard_wcr_ratio * ignoring (kind) group_left misheard_window_words)
          / (sum by (source, sample, kind) (misheard_wcr_ratio ^ 0 * ignoring (kind) group_left misheard_window_words) > 0)

      - record: source_cause:misheard_wcr_loss:ratio
        expr: |
          sum by (source, cause) (misheard_wcr_loss_ratio * ignoring (cause, sample) group_left misheard_window_words{sample="audit"})
          / sum by (source, cause) (misheard_wcr_loss_ratio ^ 0 * ignoring (cause, sample) group_left misheard_window_words{sample="audit"})
