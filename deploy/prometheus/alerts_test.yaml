rule_files:
  - alerts.yaml

tests:
  - name: a leak fires, and a warm-up, a sawtooth and growth within the margin do not
    interval: 5m
    input_series:
      - series: heldmem_held_low_bytes{program="leak", pid="1"}
        values: 95e6+1e7x60
      - series: heldmem_held_high_bytes{program="leak", pid="1"}
        values: 105e6+1e7x60
      - series: heldmem_held_low_bytes{program="warm-up", pid="2"}
        values: 0+1e8x10 1e9x49
      - series: heldmem_held_high_bytes{program="warm-up", pid="2"}
        values: 1e7+1e8x10 101e7x49
      - series: heldmem_held_low_bytes{program="sawtooth", pid="3"}
        values: 0+1e8x9 0+1e8x9 0+1e8x9 0+1e8x9 0+1e8x9 0+1e8x9
      - series: heldmem_held_high_bytes{program="sawtooth", pid="3"}
        values: 1e7+1e8x9 1e7+1e8x9 1e7+1e8x9 1e7+1e8x9 1e7+1e8x9 1e7+1e8x9
      - series: heldmem_held_low_bytes{program="noisy", pid="4"}
        values: 9e9+5e6x60
      - series: heldmem_held_high_bytes{program="noisy", pid="4"}
        values: 91e8+5e6x60
    alert_rule_test:
      - alertname: NativeMemoryLeak
        eval_time: 2h30m
      - alertname: NativeMemoryLeak
        eval_time: 3h10m
        exp_alerts: &leak
          - exp_labels: { severity: warning, program: leak, pid: "1" }
            exp_annotations:
              summary: leak has held more native memory hour after hour
              description: "`heldmem report 1` names the code that holds it."
      - alertname: NativeMemoryLeak
        eval_time: 4h50m
        exp_alerts: *leak

  - name: free memory matters when there is much of it and it is most of the heap
    interval: 1m
    input_series:
      - series: heldmem_resident_part_bytes{program="bloated", part="malloc_free"}
        values: 536870912x40
      - series: heldmem_fragmentation_ratio{program="bloated"}
        values: 0.9x40
      - series: heldmem_resident_part_bytes{program="large", part="malloc_free"}
        values: 536870912x40
      - series: heldmem_fragmentation_ratio{program="large"}
        values: 0.1x40
      - series: heldmem_resident_part_bytes{program="small", part="malloc_free"}
        values: 1e6x40
      - series: heldmem_fragmentation_ratio{program="small"}
        values: 0.9x40
    alert_rule_test:
      - alertname: AllocatorKeepsFreeMemory
        eval_time: 20m
      - alertname: AllocatorKeepsFreeMemory
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: info, program: bloated, part: malloc_free }
            exp_annotations:
              summary: bloated keeps 512MiB that it has freed
              description: "`heldmem compare` finds the setting that returns it."

  - name: only what cannot be reclaimed counts towards the limit
    interval: 1m
    input_series:
      - { series: 'heldmem_limit_bytes{program="full",effect="throttle"}', values: 100x3 stale }
      - { series: 'heldmem_limit_used_bytes{program="full",effect="throttle"}', values: 81x3 stale }
      - { series: 'heldmem_limit_bytes{program="full",effect="kill"}', values: _x4 120x6 }
      - { series: 'heldmem_limit_used_bytes{program="full",effect="kill"}', values: _x4 114x6 }
      - { series: 'heldmem_cgroup_limit_bytes{program="cached"}', values: 100x10 }
      - { series: 'heldmem_cgroup_usage_bytes{program="cached"}', values: 99x10 }
      - { series: 'heldmem_limit_bytes{program="cached",effect="kill"}', values: 100x10 }
      - { series: 'heldmem_limit_used_bytes{program="cached",effect="kill"}', values: 79x10 }
    alert_rule_test:
      - alertname: NearMemoryLimit
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, program: full }
            exp_annotations:
              summary: The container of full is at 95% of its memory limit

  - name: a restart is no outage
    interval: 1m
    input_series:
      - { series: 'heldmem_up{target="gone"}', values: 1 0x15 }
      - { series: 'heldmem_up{target="restarted"}', values: 1x8 0 0 1x5 }
    alert_rule_test:
      - alertname: HeldmemTargetDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, target: gone }
            exp_annotations:
              summary: gone is not running under heldmem, or does not answer
