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
      - alert: IDStoreRolledBack
        # The second part sees a rollback that came before the first scrape.
        expr: >
          increase(snowflake_lease_rollbacks_total[1h]) > 0
          or (snowflake_lease_rollbacks_total > 0 unless snowflake_lease_rollbacks_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: The worker store forgot a record. Audit the worker ID and period in the "worker lease rollback" log line.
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
      - alert: ClockWarning
        expr: snowflake_clock_state == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The clock is past its warning threshold, or no time daemon steers it.
      - alert: ClockCritical
        expr: snowflake_clock_state == 2
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The clock is past its critical threshold, or keeps stepping back.
      - alert: ClockUnsteady
        # A clock that moves between bad states stays in none long enough for the rules above.
        expr: min_over_time(snowflake_clock_state[15m]) >= 0 and changes(snowflake_clock_state[15m]) > 1
        labels: {severity: warning}
        annotations:
          summary: The clock has not been healthy for 15 minutes.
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
