prompts:
  - "{{input}}"
providers:
  - id: http
    config:
      url: "{{env.SYSTEM_URL}}"
      method: POST
      headers: {Content-Type: application/json}
      body: {input: "{{prompt}}"}
      transformResponse: json.answer
