use_default_settings: true

server:
  # Only inquiro can reach this instance, so the key guards nothing. Change it if you publish the port.
  secret_key: private-to-the-compose-network
  # The limiter would allow four JSON searches an hour.
  limiter: false

search:
  formats: [html, json]
