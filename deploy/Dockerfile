FROM rust:1.95.0-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:12.11-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl fonts-noto-cjk fonts-noto-core tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /var/lib/inquiro inquiro
COPY --from=build /src/target/release/inquiro /usr/local/bin/inquiro
USER 10001
WORKDIR /var/lib/inquiro
ENV INQUIRO_DATA_DIR=/var/lib/inquiro
EXPOSE 8080
ENTRYPOINT ["inquiro"]
CMD ["serve"]
