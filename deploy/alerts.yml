# Prometheus alert rules, for nodes that are scraped as the job "inquiro".
groups:
  - name: inquiro
    rules:
      - alert: InquiroDown
        expr: absent(up{job="inquiro"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No node gives its metrics. The nodes or Postgres are down, or the scraper's key was revoked.

      - alert: InquiroQueueStalled
        expr: max(inquiro_queue_age_seconds) > 120 and max(inquiro_jobs_running) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Jobs wait and none runs. No worker is up, or the model refuses its key.

      - alert: InquiroQueueSlow
        expr: max(inquiro_queue_age_seconds) > 900 and max(inquiro_jobs_running) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A job has waited {{ $value | humanizeDuration }} for a slot. Add workers, unless a batch explains it.

      - alert: InquiroJobsFailing
        expr: >
          sum(increase(inquiro_jobs_ended_total{status="failed"}[30m])) >= 3
          and sum(increase(inquiro_jobs_ended_total{status="failed"}[30m])) > 0.1 * sum(increase(inquiro_jobs_ended_total[30m]))
        labels: {severity: warning}
        annotations:
          summary: More than a tenth of jobs fail. `inquiro jobs list --status failed` finds them.

      - alert: InquiroProviderFailing
        expr: sum by (provider, code) (increase(inquiro_provider_errors_total[10m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Calls to {{ $labels.provider }} fail with {{ $labels.code }}, even after retries.

      - alert: InquiroWorkersDying
        expr: sum(increase(inquiro_takeovers_total[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Jobs keep being taken over from workers that died or froze. Look for memory limits.
