# Scrapes one `heldmem serve` on this machine: prometheus --config.file=prometheus.yaml
global:
  scrape_interval: 30s

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: heldmem
    static_configs:
      - targets: ["127.0.0.1:9747"]
