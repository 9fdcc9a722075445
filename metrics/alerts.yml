# Example alert rules. alerts_test.yml shows each one firing.
groups:
  - name: atomicgen
    rules:
      - alert: IDLeaseLapsed
        expr: snowflake_lease_remaining_seconds <= 0
        labels: {severity: critical}
        annotations:
          summary: No IDs can be issued until the worker store is back.
      - alert: IDLeaseRenewalsFailing
        expr: increase(snowflake_lease_renewal_failures_total[2m]) > 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: The worker store keeps failing.
      - alert: ClockWentBackwards
        expr: increase(snowflake_clock_backwards_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The wall clock stepped back, so ID times run ahead of it for a while.
      - alert: ClockDrift
        expr: abs(snowflake_clock_drift_ms) > 100
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: ID times are off by more than 100 ms.
      - alert: ClockUnverified
        expr: snowflake_clock_state == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The clock monitor has had no answer for 15 minutes.
      - alert: IDTicksFull
        expr: rate(snowflake_wait_seconds_total[5m]) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Callers wait for full ticks. Use a pool or more sequence bits.
      - alert: IDLayoutExpiring
        expr: snowflake_layout_expiry_seconds < 365 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: The ID layout expires within a year.
