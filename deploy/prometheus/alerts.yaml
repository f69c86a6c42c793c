# Example alerts on the metrics of `heldmem serve`. Suit the sizes to your service, then check them
# with `promtool test rules alerts_test.yaml`.
groups:
  - name: heldmem
    rules:
      # Floors, because a cache or a sawtooth comes back down and a leak does not. Each process has
      # series of its own, so one that is younger than two hours is not judged.
      - alert: NativeMemoryLeak
        expr: |
          min_over_time(heldmem_held_low_bytes[1h]) - min_over_time(heldmem_held_high_bytes[1h] offset 1h) > 32 * 2^20
          and
          min_over_time(heldmem_held_low_bytes[1h] offset 1h) > min_over_time(heldmem_held_high_bytes[1h] offset 2h)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.program }} has held more native memory hour after hour"
          description: "`heldmem report {{ $labels.pid }}` names the code that holds it."

      - alert: AllocatorKeepsFreeMemory
        expr: |
          heldmem_resident_part_bytes{part="malloc_free"} > 256 * 2^20
          and ignoring (part) heldmem_fragmentation_ratio > 0.5
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.program }} keeps {{ $value | humanize1024 }}B that it has freed"
          description: "`heldmem compare` finds the setting that returns it."

      # From the share at which the verdict is never "steady". Swap counts, and what the kernel can
      # drop does not.
      - alert: NearMemoryLimit
        expr: max without (effect) (heldmem_limit_used_bytes / heldmem_limit_bytes) >= 0.8
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The container of {{ $labels.program }} is at {{ $value | humanizePercentage }} of its memory limit"

      - alert: HeldmemTargetDown
        expr: heldmem_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} is not running under heldmem, or does not answer"
