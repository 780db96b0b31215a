security:
  authorization:
    mode: RBAC
  authorization: enabled
  password: changeme
  secret: production-database-credentials-v2
  private_key: /etc/ssl/private/gateway2026.pem
  api_key: ${{ secrets.GATEWAY_API_KEY }}
  commit: 9fceb02d0ae598e95dc970b74767f19372d61af8
  idempotency_key: 550e8400-e29b-41d4-a716-446655440000
  next_page_token: Q2hvb3NlIHRoZSBuZXh0IHBhZ2U=
headers:
  - Authorization: Bearer {{ vault_access_token }}
  - Authorization: "Bearer %{token}"
  - { "Authorization": null, "etag": "33a64df551425fcc55e4d42a148795d9f25f89d4" }
certificate: |
  -----BEGIN CERTIFICATE-----
  MIIBszCCAVmgAwIBAgIUQ7xT2mV9kL4pR8sW1nB6cD3fG5hJ0zYa
  -----END CERTIFICATE-----
