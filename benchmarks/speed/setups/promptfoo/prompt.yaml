prompts:
  - "Answer the customer from this article.\n\n{{context}}\n\n{{input}}"
providers:
  - id: openai:chat:shop
    config:
      apiBaseUrl: "{{env.SHOP_BASE_URL}}"
