# Every rule is quiet at 10 minutes and firing at 30.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: snowflake_lease_remaining_seconds, values: '8x10 0x30'}
      - {series: snowflake_lease_renewal_failures_total, values: '0x10 1+1x30'}
      - {series: snowflake_clock_backwards_total, values: '0x25 1x15'}
      - {series: snowflake_clock_drift_ms, values: '5x10 -150x30'}
      - {series: 'snowflake_clock_state{instance="unknown"}', values: '-1x10 0x30'}
      - {series: 'snowflake_clock_state{instance="warning"}', values: '-1x10 1x30'}
      - {series: 'snowflake_clock_state{instance="critical"}', values: '-1x10 2x30'}
      - {series: 'snowflake_clock_state{instance="unsteady"}', values: '-1x10 0x4 1x4 0x4 1x15'}
      - {series: 'snowflake_lease_rollbacks_total{instance="old"}', values: '0x25 1x15'}
      - {series: 'snowflake_lease_rollbacks_total{instance="new"}', values: '_x25 1x15'}
      - {series: snowflake_wait_seconds_total, values: '0x10 6+6x30'}
      - {series: snowflake_layout_expiry_seconds, values: '40000000x10 30000000x30'}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="IDLeaseLapsed"}', value: 1}
          - {labels: '{alertname="IDLeaseRenewalsFailing"}', value: 1}
          - {labels: '{alertname="ClockWentBackwards"}', value: 1}
          - {labels: '{alertname="ClockDrift"}', value: 1}
          - {labels: '{alertname="ClockUnverified"}', value: 1}
          - {labels: '{alertname="ClockWarning"}', value: 1}
          - {labels: '{alertname="ClockCritical"}', value: 1}
          - {labels: '{alertname="ClockUnsteady"}', value: 1}
          - {labels: '{alertname="IDStoreRolledBack"}', value: 2}
          - {labels: '{alertname="IDTicksFull"}', value: 1}
          - {labels: '{alertname="IDLayoutExpiring"}', value: 1}
