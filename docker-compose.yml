# The pages and the API are at http://127.0.0.1:8080, and Jaeger is at http://127.0.0.1:16686.
# The key to sign in with: docker compose exec inquiro cat first-key
# Settings, such as INQUIRO_MODEL and its key, go in a .env file beside this one.
services:
  inquiro:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    command: ["serve", "--listen", "0.0.0.0:8080", "--first-key", "first-key"]
    env_file:
      - path: .env
        required: false
    environment:
      # These two name the volumes below, so .env does not change them.
      DATABASE_URL: postgres://inquiro@localhost/inquiro?host=/var/run/postgresql
      INQUIRO_DATA_DIR: /var/lib/inquiro
      OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-http://jaeger:4318}
      INQUIRO_JAEGER_URL: ${INQUIRO_JAEGER_URL:-http://127.0.0.1:16686}
      INQUIRO_SEARXNG_URL: ${INQUIRO_SEARXNG_URL:-http://searxng:8080}
      # Named only so that the shell can give them too, and a key need not be in a file.
      INQUIRO_MODEL: ${INQUIRO_MODEL:-}
      INQUIRO_MODEL_BASE_URL: ${INQUIRO_MODEL_BASE_URL:-}
      INQUIRO_MODEL_CONTEXT: ${INQUIRO_MODEL_CONTEXT:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      GEMINI_API_KEY: ${GEMINI_API_KEY:-}
      OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}
      DEEPSEEK_API_KEY: ${DEEPSEEK_API_KEY:-}
      AZURE_OPENAI_API_KEY: ${AZURE_OPENAI_API_KEY:-}
      BRAVE_API_KEY: ${BRAVE_API_KEY:-}
      TAVILY_API_KEY: ${TAVILY_API_KEY:-}
      EXA_API_KEY: ${EXA_API_KEY:-}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - inquiro:/var/lib/inquiro
      - postgres-socket:/var/run/postgresql
      - ./deploy/inquiro.toml:/var/lib/inquiro/inquiro.toml:ro
    healthcheck:
      # A proxy that .env names is for inquiro's own calls.
      test: ["CMD", "curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
      interval: 10s
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped

  postgres:
    image: postgres:17.5
    environment:
      POSTGRES_USER: inquiro
      # The image wants a password. Nothing uses it, so it is a random one that nobody knows.
      POSTGRES_PASSWORD_FILE: /proc/sys/kernel/random/uuid
    # It is reached only through its socket, which only inquiro shares.
    network_mode: none
    volumes:
      - postgres-socket:/var/run/postgresql
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "inquiro"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  jaeger:
    image: jaegertracing/jaeger:2.20.0
    ports:
      - 127.0.0.1:16686:16686
      # For an inquiro that runs outside Compose.
      - 127.0.0.1:4318:4318
    healthcheck:
      test: ["CMD", "wget", "-q", "--spider", "http://127.0.0.1:16686/"]
      interval: 10s
    restart: unless-stopped

  searxng:
    image: searxng/searxng:${SEARXNG_TAG:-2026.11.21-c6ee3e9fd}
    volumes:
      - ./deploy/searxng.yml:/etc/searxng/settings.yml:ro
      - searxng:/var/cache/searxng
    healthcheck:
      test: ["CMD", "wget", "-q", "--spider", "http://127.0.0.1:8080/healthz"]
      interval: 10s
    restart: unless-stopped

volumes:
  inquiro:
  postgres:
  postgres-socket:
  searxng:
