# Stores the profiles of one `heldmem serve`: parca --config-path=parca.yaml
object_storage:
  bucket:
    type: FILESYSTEM
    config:
      directory: ./data

scrape_configs:
  - job_name: heldmem
    scrape_interval: 30s
    # Parca refuses a timeout that is not longer than the interval.
    scrape_timeout: 40s
    # Each process is a target.
    http_sd_configs:
      - url: http://127.0.0.1:9747/targets
        refresh_interval: 30s
    profiling_config:
      path_prefix: /go
      pprof_config:
        memory: {enabled: true}
        block: {enabled: false}
        goroutine: {enabled: false}
        mutex: {enabled: false}
        process_cpu: {enabled: false}
