defaultTest:
  options:
    provider:
      id: openai:chat:score
      config:
        apiBaseUrl: "{{env.JUDGE_URL}}"
        apiKeyRequired: false
  assert:
    - type: llm-rubric
      value: "{{env.RUBRIC}} Question: {{input}} Reference: {{reference}}"
tests: file://rows.jsonl
