# Prometheus alert rules for ttlguard. List this file under rule_files.
groups:
  - name: ttlguard
    rules:
      - alert: TtlguardServerDown
        expr: ttlguard_upstream_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: ttlguard cannot reach its server, and is turning clients away.

      - alert: TtlguardCannotEnforce
        expr: increase(ttlguard_writes_total{outcome="failed"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Writes under rule {{ $labels.rule }} are left without expiry. The log names the cause.

      - alert: TtlguardViolationsGrowing
        expr: ttlguard_violations > 1.1 * (ttlguard_violations offset 6h) + 100
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: More keys under rule {{ $labels.rule }} lack expiry. Look for scripts or clients that bypass the proxy.

      - alert: TtlguardReloadFailed
        expr: ttlguard_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The configuration was refused, so older rules are in force.

      - alert: TtlguardScanFailing
        expr: increase(ttlguard_scan_failures_total[30m]) > 2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The background scan keeps failing, so the keyspace gauges are stale.
