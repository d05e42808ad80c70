# For `promtool test rules`: each alert is quiet at first, and fires once its cause has lasted.
rule_files: [../config/prometheus-alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: ttlguard_upstream_up, values: 1x420 0x100}
      - {series: ttlguard_config_last_reload_successful, values: 1x420 0x100}
      - {series: 'ttlguard_writes_total{rule="r",outcome="failed"}', values: 7x420 8+1x100}
      - {series: 'ttlguard_writes_total{rule="r",outcome="defaulted"}', values: 0+9x520}
      - {series: 'ttlguard_violations{rule="r"}', values: 1000x420 2000x100}
      - {series: ttlguard_scan_failures_total, values: 1x420 2+1x100}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 7h, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8h
        exp_samples:
          - {labels: '{alertname="TtlguardServerDown"}', value: 1}
          - {labels: '{alertname="TtlguardCannotEnforce"}', value: 1}
          - {labels: '{alertname="TtlguardViolationsGrowing"}', value: 1}
          - {labels: '{alertname="TtlguardReloadFailed"}', value: 1}
          - {labels: '{alertname="TtlguardScanFailing"}', value: 1}
