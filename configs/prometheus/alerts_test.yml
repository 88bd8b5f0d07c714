# promtool test rules alerts_test.yml
# Each case has one series that must fire, and others that must not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="streamd",instance="a"}', values: 0x10}
      - {series: 'up{job="streamd",instance="b"}', values: 1x10}
      - {series: 'up{job="other",instance="c"}', values: 0x10}
    alert_rule_test:
      - alertname: StreamdDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: streamd, instance: a}
            exp_annotations: {summary: "a does not answer"}

  - interval: 1m
    input_series:
      - {series: 'streamd_ready{instance="a"}', values: 0x10}
      - {series: 'streamd_ready{instance="starting"}', values: 1x8 0 0}
    alert_rule_test:
      - alertname: StreamdNotReady
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a takes no input; its /readyz says why"}

  - interval: 1m
    input_series:
      - {series: 'streamd_lab_status_code{rig="r",channel="bad"}', values: 3x10}
      - {series: 'streamd_lab_status_code{rig="r",channel="good"}', values: 0x10}
    alert_rule_test:
      - alertname: StreamdChannelSilent
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: info, rig: r, channel: bad}
            exp_annotations: {summary: "r bad has stopped sending"}

  - interval: 1m
    input_series:
      - {series: 'streamd_lab_status_code{rig="r",channel="bad"}', values: 4x10}
      - {series: 'streamd_lab_status_code{rig="r",channel="good"}', values: 0x9 5}
      - {series: 'streamd_lab_status_code{rig="r",channel="learning"}', values: 8x10}
    alert_rule_test:
      - alertname: StreamdChannelUnusable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, rig: r, channel: bad}
            exp_annotations: {summary: "r bad is flat, clipped or unlike its model's data"}

  - interval: 1m
    input_series:
      - {series: 'streamd_lab_lost_samples_total{rig="r",channel="bad"}', values: 0+100x10}
      - {series: 'streamd_lab_lost_samples_total{rig="r",channel="good"}', values: 0 500x9}
    alert_rule_test:
      - alertname: StreamdSamplesLost
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, rig: r, channel: bad}
            exp_annotations: {summary: "r bad is losing samples"}

  - interval: 1m
    input_series:
      - {series: 'streamd_lab_skipped_windows_total{instance="a",rig="r",channel="bad"}', values: 0+1x10}
      - {series: 'streamd_lab_skipped_windows_total{instance="b",rig="r",channel="good"}', values: 7x10}
    alert_rule_test:
      - alertname: StreamdOverloaded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a is skipping windows"}

  - interval: 1m
    input_series:
      - {series: 'streamd_lab_rejected_total{rig="r",channel="bad"}', values: 0+1x10}
      - {series: 'streamd_lab_rejected_total{rig="r",channel="good"}', values: 3x7 0 0 0}
    alert_rule_test:
      - alertname: StreamdChunksRejected
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, rig: r, channel: bad}
            exp_annotations: {summary: "r bad sends malformed chunks"}

  - interval: 1m
    input_series:
      - {series: 'streamd_catalog_rejected_total{region="chile"}', values: 0+1x10}
      - {series: 'streamd_catalog_rejected_total{region="japan"}', values: 2x10}
    alert_rule_test:
      - alertname: StreamdEventsRejected
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, region: chile}
            exp_annotations: {summary: "The feed of chile sends malformed events"}

  - interval: 1m
    input_series:
      - {series: 'streamd_catalog_status_code{region="chile"}', values: 3x10}
      - {series: 'streamd_catalog_events{region="chile"}', values: 900x10}
      - {series: 'streamd_catalog_status_code{region="unfed"}', values: 3x10}
      - {series: 'streamd_catalog_events{region="unfed"}', values: 0x10}
    alert_rule_test:
      - alertname: StreamdFeedSilent
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, region: chile}
            exp_annotations: {summary: "The feed of chile has stopped"}

  - interval: 1m
    input_series:
      - {series: 'streamd_catalog_alert{region="chile"}', values: 1x10}
      - {series: 'streamd_catalog_alert{region="japan"}', values: 0x10}
    alert_rule_test:
      - alertname: StreamdForecastHigh
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: info, region: chile}
            exp_annotations: {summary: "The forecast for chile is over its threshold (research, not a public warning)"}

  - interval: 1m
    input_series:
      - {series: 'streamd_store_bytes{instance="a"}', values: 90x10}
      - {series: 'streamd_store_limit_bytes{instance="a"}', values: 100x10}
      - {series: 'streamd_store_damage{instance="a"}', values: 0x10}
      - {series: 'streamd_store_bytes{instance="b"}', values: 60x10}
      - {series: 'streamd_store_limit_bytes{instance="b"}', values: 100x10}
      - {series: 'streamd_store_damage{instance="b"}', values: 2x10}
    alert_rule_test:
      - alertname: StreamdStoreFilling
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The event store of a is over 70% full"}
      - alertname: StreamdStoreDamaged
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "b has found damage: see damaged/losses.txt in its data directory"}
