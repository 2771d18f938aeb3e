extends: [recommended-strict]
telemetry: off
rules:
  info-license: off
  no-server-example.com: off # localhost is where the service really starts
  no-unused-components: off # MethodNotAllowed belongs to every path, and so to no operation
