# For promtool test rules. Beside each series that must fire stands a healthy one.
rule_files: [../../contrib/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="allot", instance="a"}', values: 0x70}
      - {series: 'up{job="allot", instance="b"}', values: 1x70}
      - {series: 'allot_cluster_lag_seconds{cluster="bad", instance="a"}', values: 0+60x70}
      - {series: 'allot_cluster_lag_seconds{cluster="bad", instance="b"}', values: 0+60x70}
      - {series: 'allot_cluster_lag_seconds{cluster="good"}', values: 12x70}
      - {series: 'allot_cluster_failing{cluster="bad"}', values: 0x70}
      - {series: 'allot_cluster_failing_duties{cluster="bad"}', values: 1x70}
      - {series: 'allot_cluster_failing{cluster="good"}', values: 0x65 1x5}
      - {series: 'allot_cluster_enforcement_failing{cluster="bad"}', values: 1x70}
      - {series: 'allot_cluster_enforcement_failing{cluster="good"}', values: 0x70}
      - {series: 'allot_cluster_held_runs{cluster="bad"}', values: 3x70}
      - {series: 'allot_cluster_held_runs{cluster="good"}', values: 3x30 0x40}
      - {series: 'allot_http_requests_total{instance="a", code="200"}', values: 0+90x70}
      - {series: 'allot_http_requests_total{instance="a", code="503"}', values: 0+10x70}
      - {series: 'allot_http_requests_total{instance="b", code="404"}', values: 0+99x70}
      - {series: 'allot_http_requests_total{instance="b", code="500"}', values: 0+1x70}
      - {series: 'allot_http_request_duration_seconds_bucket{instance="a", method="GET", route="/v1/pools", le="1"}', values: 0+5x70}
      - {series: 'allot_http_request_duration_seconds_bucket{instance="a", method="GET", route="/v1/pools", le="5"}', values: 0+9x70}
      - {series: 'allot_http_request_duration_seconds_bucket{instance="a", method="GET", route="/v1/pools", le="+Inf"}', values: 0+9x70}
      - {series: 'allot_http_request_duration_seconds_bucket{instance="b", method="GET", route="/v1/runs", le="5"}', values: 0+9x70}
      - {series: 'allot_http_request_duration_seconds_bucket{instance="b", method="GET", route="/v1/runs", le="+Inf"}', values: 0+9x70}
      - {series: 'allot_pool_granted{account="spent", resource="cpu"}', values: 10x70}
      - {series: 'allot_pool_used{account="spent", resource="cpu"}', values: 11x70}
      - {series: 'allot_pool_granted{account="fine", resource="cpu"}', values: 10x70}
      - {series: 'allot_pool_used{account="fine", resource="cpu"}', values: 9x70}
      - {series: 'allot_pool_granted{account="unfunded", resource="cpu"}', values: 0x70}
      - {series: 'allot_pool_used{account="unfunded", resource="cpu"}', values: 0x70}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: sum without (alertstate, severity, job) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="AllotDown", instance="a"}', value: 1}
          - {labels: '{alertname="AllotClusterBehind", cluster="bad"}', value: 1}
          - {labels: '{alertname="AllotClusterFailing", cluster="bad"}', value: 1}
          - {labels: '{alertname="AllotEnforcementFailing", cluster="bad"}', value: 1}
          - {labels: '{alertname="AllotRunsHeld", cluster="bad"}', value: 1}
          - {labels: '{alertname="AllotRequestsFailing", instance="a"}', value: 1}
          - {labels: '{alertname="AllotBalancesSlow", instance="a"}', value: 1}
          - {labels: '{alertname="AllotPoolExhausted", account="spent", resource="cpu"}', value: 1}
  # The join with metrix that docs/operations.md gives.
  - interval: 1m
    input_series:
      - {series: 'slurm_job:used_core:sum_user_account{cluster="c", account="rrg-a_cpu", user="u"}', values: "50"}
      - {series: 'allot_pool_remaining{account="rrg-a", resource="cpu"}', values: "1000"}
    promql_expr_test:
      - expr: >-
          max by (account) (label_join(allot_pool_remaining{resource="cpu"}, "account", "_", "account", "resource"))
          / sum by (account) (slurm_job:used_core:sum_user_account)
        exp_samples: [{labels: '{account="rrg-a_cpu"}', value: 20}]
