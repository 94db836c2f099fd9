prompts:
  - "{{input}}"
providers:
  - id: file://provider.py
    config:
      workers: 20 # each takes one call at a time; the judge can keep up with 16
