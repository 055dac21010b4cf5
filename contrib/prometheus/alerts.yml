# For a scrape job named "allot". Every allotd reports the same clusters and pools, so the rules take the max.
groups:
  - name: allot
    rules:
      - alert: AllotDown
        expr: up{job="allot"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped: its /readyz says whether the database is the cause."

      - alert: AllotClusterBehind
        expr: max by (cluster) (allot_cluster_lag_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Balances lack the recent jobs of {{ $labels.cluster }}: see allot status."

      - alert: AllotClusterFailing
        expr: max by (cluster) (allot_cluster_failing > 0 or allot_cluster_failing_duties > 0 or allot_cluster_reload_failing > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Work on {{ $labels.cluster }} keeps failing: see allot status."

      - alert: AllotEnforcementFailing
        expr: max by (cluster) (allot_cluster_enforcement_failing) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The limits of {{ $labels.cluster }} do not follow the balances: see allot enforce status."

      - alert: AllotRunsHeld
        expr: max by (cluster) (allot_cluster_held_runs) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} runs of {{ $labels.cluster }} are not charged: see allot held."

      - alert: AllotRequestsFailing
        expr: >-
          sum by (instance) (rate(allot_http_requests_total{code=~"5.."}[5m]))
          / sum by (instance) (rate(allot_http_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} fails over 5% of its requests: see its log."

      - alert: AllotBalancesSlow
        expr: >-
          histogram_quantile(0.95, sum by (instance, le)
          (rate(allot_http_request_duration_seconds_bucket{method="GET", route=~".*/pools"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over a second to give balances."

      - alert: AllotPoolExhausted
        expr: >-
          max by (account, resource) (allot_pool_used) >= max by (account, resource) (allot_pool_granted > 0)
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.account }} has used all of its {{ $labels.resource }}."
