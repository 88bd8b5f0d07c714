# A rig's own alert lasts about a second, too short for these rules: take it from streamd.alerts.lab.>
groups:
  - name: streamd
    rules:
      - alert: StreamdDown
        expr: up{job="streamd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: StreamdNotReady
        expr: streamd_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} takes no input; its /readyz says why"

      # A feed that is alone in the store is refused at 80%.
      - alert: StreamdStoreFilling
        expr: streamd_store_bytes / streamd_store_limit_bytes > 0.7
        labels: {severity: warning}
        annotations:
          summary: "The event store of {{ $labels.instance }} is over 70% full"

      - alert: StreamdStoreDamaged
        expr: streamd_store_damage > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has found damage: see damaged/losses.txt in its data directory"

      - alert: StreamdChannelSilent
        expr: streamd_lab_status_code == 3
        for: 1m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.rig }} {{ $labels.channel }} has stopped sending"

      - alert: StreamdChannelUnusable
        expr: streamd_lab_status_code >= 4 <= 7
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rig }} {{ $labels.channel }} is flat, clipped or unlike its model's data"

      - alert: StreamdSamplesLost
        expr: increase(streamd_lab_lost_samples_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rig }} {{ $labels.channel }} is losing samples"

      - alert: StreamdOverloaded
        expr: sum by (instance) (increase(streamd_lab_skipped_windows_total[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is skipping windows"

      - alert: StreamdChunksRejected
        expr: increase(streamd_lab_rejected_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rig }} {{ $labels.channel }} sends malformed chunks"

      - alert: StreamdEventsRejected
        expr: increase(streamd_catalog_rejected_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The feed of {{ $labels.region }} sends malformed events"

      # A region that has never been fed is stale too, and troubles nobody.
      - alert: StreamdFeedSilent
        expr: streamd_catalog_status_code == 3 and streamd_catalog_events > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The feed of {{ $labels.region }} has stopped"

      - alert: StreamdForecastHigh
        expr: streamd_catalog_alert == 1
        labels: {severity: info}
        annotations:
          summary: "The forecast for {{ $labels.region }} is over its threshold (research, not a public warning)"
